// Numbers for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::cli {

std::string format_duration(int64_t nanos);                                        // 1.23 ms
std::string format_bytes(uint64_t bytes);                                          // 4.56 MB
std::string format_count(int64_t count);                                           // 7,890
std::string format_real(double real);                                              // 0.123457
std::string counted(uint64_t count, std::string_view one, std::string_view many);  // 2 threads

}  // namespace weft::cli
