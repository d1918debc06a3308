// Columns of integers, stored as byte planes: all first bytes, then all second bytes, and so on.
// Bytes of equal weight resemble each other, which is what lets zstd pack them tightly and fast.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/format.hpp"

namespace weft::trace {

enum class Coding : uint8_t {
  kOffset = 0,  // value - base
  kDelta = 1,   // value - the one before, zigzag coded; the one before the first is base
};

struct [[gnu::packed]] ColumnHeader {
  ColumnId id{};
  uint32_t count = 0;
  uint64_t base = 0;
  uint8_t planes = 0;
  Coding coding{};
};
static_assert(sizeof(ColumnHeader) == 18);

constexpr uint64_t zigzag(uint64_t difference) {
  return (difference << 1) ^ (0 - (difference >> 63));
}
constexpr uint64_t unzigzag(uint64_t coded) { return (coded >> 1) ^ (0 - (coded & 1)); }

// A block's payload before compression.
struct Payload {
  std::string bytes;
  std::vector<size_t> plane_ends;  // Where the statistics of the bytes change.

  void clear() {
    bytes.clear();
    plane_ends.clear();
  }
};

// Takes the coding that looks smaller. `values` is used as scratch space.
void append_column(Payload& payload, ColumnId id, std::span<uint64_t> values);
void append_column(Payload& payload, ColumnId id, std::span<uint64_t> values, Coding coding);
void append_column(Payload& payload, ColumnId id, std::span<const uint32_t> values);
void append_column(Payload& payload, ColumnId id, std::string_view bytes);

struct Column {
  ColumnHeader header;
  std::string_view planes;

  // `into` holds header.count values.
  void decode(std::span<uint64_t> into) const;
};

// Returns false if the payload is malformed.
bool split_columns(std::string_view payload, std::vector<Column>& columns);

}  // namespace weft::trace
