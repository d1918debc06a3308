#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

// A bit for each metric that the list names. Throws an Error for any other name.
uint64_t parse_metrics(std::string_view list);

}  // namespace weft
