#pragma once

#include <string>
#include <string_view>

namespace weft {

// The C++ name behind a linker symbol, or the symbol itself if it has none.
std::string demangle(const std::string& symbol);

// Cuts a printable name to `width` columns. Of a C++ function it first drops what says least: the
// return type, the parameters, namespaces, and all template arguments but the most telling one.
std::string shorten(std::string_view name, size_t width, bool is_function);

}  // namespace weft
