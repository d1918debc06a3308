#pragma once

#include <list>

#include "collector/arena.hpp"
#include "collector/stream_decoder.hpp"

namespace weft::collector {

// Follows one stream from chunk to chunk.
class StreamReader {
 public:
  StreamReader(const Arena& arena, wire::ChunkIndex first, TracedProcess& process)
      : arena_(&arena), index_(first), decoder_(process) {}

  [[nodiscard]] bool has_full_chunk() const;
  [[nodiscard]] bool has_anything() const;
  [[nodiscard]] bool has_ended() const { return index_ == wire::kNoChunk; }

  // Takes at least all that was published before the call, and recycles the chunks that it empties.
  void drain(Worker& worker);
  void abandon_open_ranges(Worker& worker);
  void look_at_open_ranges(Worker& worker) { decoder_.look_at_open_ranges(worker); }
  void tell_use(TracedProcess::InUse& in_use) const {
    if (!has_ended()) decoder_.tell_use(in_use);
  }

 private:
  bool drain_chunk(Worker& worker);
  void note_corruption(Worker& worker);

  const Arena* arena_;
  wire::ChunkIndex index_;
  size_t consumed_ = 0;  // words of that chunk
  bool is_corrupt_ = false;
  StreamDecoder decoder_;
};

// All streams of one process, from one exec to the next.
class ArenaReader {
 public:
  ArenaReader(uint32_t chunks, const wire::Settings& settings, TracedProcess& process)
      : arena_(chunks, settings), process_(&process) {}

  Arena& arena() { return arena_; }

  // Takes on new streams, lets go of those that have ended, and counts the events that were lost.
  // Returns how many chunks the process has taken since the last call.
  uint32_t refresh(trace::Writer& writer);
  std::list<StreamReader>& streams() { return streams_; }

 private:
  Arena arena_;
  TracedProcess* process_;
  std::list<StreamReader> streams_;
};

}  // namespace weft::collector
