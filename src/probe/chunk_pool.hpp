#pragma once

#include "probe/connection.hpp"

namespace weft::probe {

struct TakenChunk {
  wire::ChunkIndex index = wire::kNoChunk;
  uint64_t waited_since = 0;  // in ticks; 0 if there was no wait
};

// Waits for an empty chunk while the collector shows life. Once it has shown none for a second,
// this fails at once until there is a chunk again.
TakenChunk take_chunk(Connection& connection);

}  // namespace weft::probe
