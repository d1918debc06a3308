#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace weft::adapter {

using Uuid = std::array<uint8_t, 16>;

// Every adapter spells it alike, so that a device that two runtimes use is one in the trace.
inline std::string uuid_text(const Uuid& uuid) {
  std::string text;
  for (size_t i = 0; i < uuid.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[(uuid[i] >> shift) & 15];
  }
  return text;
}

}  // namespace weft::adapter
