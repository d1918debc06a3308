// Reads single values from a payload's bytes, which need not be aligned.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "adapters/nvtx/name.hpp"
#include "adapters/nvtx/payload_types.hpp"

namespace weft::nvtx {

// The part of a payload from some place on.
struct Bytes {
  const char* data = nullptr;
  size_t size = 0;

  [[nodiscard]] Bytes from(uint64_t offset) const {
    return offset <= size && data != nullptr ? Bytes{data + offset, size - offset} : Bytes{};
  }
  [[nodiscard]] Bytes first(uint64_t most) const { return {data, std::min(most, size)}; }

  // Of up to 8 bytes, which must be there.
  [[nodiscard]] uint64_t bits(size_t width) const {
    static_assert(std::endian::native == std::endian::little);
    uint64_t value = 0;
    std::memcpy(&value, data, width);
    return value;
  }
};

// Widened to 64 bits. Nothing if it isn't there, or is larger than that.
inline std::optional<uint64_t> read_integer(const Type& type, Bytes bytes) {
  if (bytes.size < type.size) return std::nullopt;
  const size_t width = std::min<size_t>(type.size, 8);
  uint64_t value = bytes.bits(width);
  const bool is_negative = type.kind == Kind::kSigned && value >> ((8 * width) - 1) != 0;
  if (is_negative) value |= UINT64_MAX << ((8 * width) - 1);
  if (type.size > 8 && bytes.from(8).bits(8) != (is_negative ? UINT64_MAX : 0)) return std::nullopt;
  return value;
}

inline float from_half(uint32_t bits) {
  // Shifted into a float's fields, only the exponent's bias is wrong.
  const uint32_t sign = (bits & 0x8000) << 16;
  const uint32_t rest = (bits & 0x7fff) << 13;
  if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | 0x7f800000 | rest);
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

// The bytes must be there.
inline double read_real(const Type& type, Bytes bytes) {
  if (type.size > sizeof(double)) {
    long double value = 0;
    std::memcpy(&value, bytes.data, sizeof value);
    return static_cast<double>(value);
  }
  const uint64_t bits = bytes.bits(type.size);
  if (type.size == sizeof(double)) return std::bit_cast<double>(bits);
  const auto narrow = static_cast<uint32_t>(bits);
  if (type.size == sizeof(float)) return std::bit_cast<float>(narrow);
  return type.kind == Kind::kBrainFloat ? std::bit_cast<float>(narrow << 16) : from_half(narrow);
}

// How many items come before one that is all zeros, or before the bytes end.
inline uint64_t count_before_zero(Bytes bytes, uint64_t item_size) {
  if (item_size == 1 && bytes.size > 0) return strnlen(bytes.data, bytes.size);
  uint64_t count = 0;
  for (; bytes.size >= item_size; bytes = bytes.from(item_size), ++count) {
    if (std::all_of(bytes.data, bytes.data + item_size, [](char byte) { return byte == 0; })) break;
  }
  return count;
}

// Converts as much UTF-16 or UTF-32 as fits, and returns how many bytes that gave.
inline size_t convert_to_utf8(Bytes units, size_t unit_size, std::span<char> out) {
  size_t written = 0;
  while (units.size >= unit_size && out.size() - written >= 4) {
    uint64_t code = units.bits(unit_size);
    units = units.from(unit_size);
    if (unit_size == 2 && code >> 10 == 0x36 && units.size >= 2 && units.bits(2) >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (units.bits(2) & 0x3ff));
      units = units.from(2);
    }
    written += write_utf8(static_cast<uint32_t>(code), &out[written]);
  }
  return written;
}

}  // namespace weft::nvtx
