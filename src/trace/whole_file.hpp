#pragma once

#include <filesystem>

#include "trace/definitions.hpp"
#include "trace/format.hpp"

namespace weft::trace {

// Writes a file that has no events, in place of any that had its name. Readers find the old one or
// all of the new one. Returns its size, and throws an Error if it can't be written.
uint64_t write_whole_file(const std::filesystem::path& path, FileHeader header,
                          const Definitions& definitions, const History* history = nullptr);

}  // namespace weft::trace
