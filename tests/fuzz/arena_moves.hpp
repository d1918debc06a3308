// An input of the arena's fuzzer is a list of moves. Each is kMoveMarker, a Move, a byte that picks
// a chunk, and then data up to the next marker.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft::test {

inline constexpr std::string_view kMoveMarker = "\xf5move";
inline constexpr uint32_t kArenaChunks = 8;

enum class Move : uint8_t {
  // As the probe would.
  kPublish,  // Adds the data to the chunk, as records.
  kOpen,     // Makes the chunk the start of a stream.
  kLink,     // The data is the index of the next chunk.
  kExec,
  // As a stray write would. The first byte of the data is an offset, in units of four bytes.
  kOverwriteChunk,
  kOverwriteHeader,

  kLetCollectorLook,
  kCount,
};

}  // namespace weft::test
