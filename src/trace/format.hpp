// The fixed layouts of a trace file. docs/trace-format.md is the specification.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trace/model.hpp"

namespace weft::trace {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr std::string_view kFileExtension = ".wft";

inline constexpr uint32_t kMaxDecodedBytes = 16U << 20;
inline constexpr uint32_t kMaxBlockValues = 2U << 20;  // over all of a block's columns
// The limit on nesting. It keeps the list of a block's open ranges within the block's size.
inline constexpr size_t kMaxDepth = 500'000;

struct FileHeader {
  static constexpr std::array<char, 8> kMagic = {'\x89', 'W', 'E', 'F', 'T', '\r', '\n', '\x1a'};

  std::array<char, 8> magic = kMagic;
  uint32_t version = kFormatVersion;
  uint32_t segment = 0;    // Counts the files of one recording.
  uint64_t recording = 0;  // Random; the same in all of those files.
  uint32_t reserved = 0;
  uint32_t checksum = 0;
};
static_assert(sizeof(FileHeader) == 32);

enum class BlockKind : uint16_t {
  kDefinitions = 1,
  kLane = 2,
  kSpans = 3,
  kOpenSpans = 4,  // A track's spans that have not ended. Replaces the track's last such block.
  // Opens a segment, in place of a lane's last block before it. It has no rows, and lists all the
  // ranges that were open after that block.
  kOpenRanges = 5,
  kHistory = 6,  // A piece of the aggregates of deleted segments.
};

constexpr bool is_of_lane(BlockKind kind) {
  return kind == BlockKind::kLane || kind == BlockKind::kOpenRanges;
}

struct BlockHeader {
  static constexpr std::array<char, 4> kMagic = {'\xb1', 'W', 'B', 'K'};

  std::array<char, 4> magic = kMagic;
  BlockKind kind{};
  ClockId clock{};
  uint32_t stored_bytes = 0;
  uint32_t decoded_bytes = 0;
  TrackId track{};
  uint32_t sequence = 0;  // Counts the track's blocks, or the file's definition blocks.
  Ticks first = 0;
  Ticks last = 0;
  uint32_t events = 0;       // The program's ranges, spans and marks that begin here.
  uint32_t unfinished = 0;   // Abandoned ranges and unfinished spans.
  uint32_t inherited = 0;    // Outer open ranges that earlier blocks list, and this one doesn't.
  uint32_t open_at_end = 0;  // The depth after the last row.
  uint32_t payload_checksum = 0;
  uint32_t checksum = 0;
};
static_assert(sizeof(BlockHeader) == 64);

// An event block's payload is a run of columns.
enum class ColumnId : uint32_t {
  kLabels = 0,
  kTimes = 1,  // Of a lane's rows.
  kGaps = 2,   // From the end of the span before to the start of this one, zigzag coded.
  kDurations = 3,
  kOpenLabels = 4,  // The ranges that are open when a lane's block starts, outermost first.
  kOpenTimes = 5,
  kText = 6,  // The bytes of all text values, whose own columns hold their lengths.
  kFirstKey = 16,
};

constexpr ColumnId column_of(KeyId key) {
  return ColumnId{index_of(ColumnId::kFirstKey) + index_of(key)};
}

uint32_t checksum(std::string_view bytes);

// Of everything in a header before the checksum itself.
template <class Header>
uint32_t header_checksum(const Header& header) {
  return checksum({reinterpret_cast<const char*>(&header), offsetof(Header, checksum)});
}

template <class Header>
bool is_intact(const Header& header) {
  return header.magic == Header::kMagic && header.checksum == header_checksum(header);
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace weft::trace
