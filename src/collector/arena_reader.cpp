#include "collector/arena_reader.hpp"

#include "base/problem_kinds.hpp"

namespace weft::collector {
namespace {

// Waking threads for every chunk would cost the collector more than draining it.
constexpr uint32_t kChunksPerHeartbeat = 64;

}  // namespace

bool StreamReader::has_full_chunk() const { return arena_->chunk(index_)->next != wire::kNoChunk; }

bool StreamReader::has_anything() const {
  return has_full_chunk() || arena_->chunk(index_)->length != consumed_;
}

void StreamReader::drain(Worker& worker) {
  decoder_.start(worker);
  const uint32_t most = arena_->chunks_in_use();
  const wire::ChunkIndex first = index_;
  uint32_t chunks = 1;
  for (; drain_chunk(worker) && chunks < most; ++chunks) {
    if (chunks % kChunksPerHeartbeat == 0) arena_->show_life();
  }
  decoder_.finish();
  // Only with a chunk to offer, or a thread whose lists are overwritten would wait for ever.
  if (chunks > 1 || index_ != first) arena_->show_life();
}

// Returns whether there is another chunk to go on to.
bool StreamReader::drain_chunk(Worker& worker) {
  const wire::Chunk& chunk = *arena_->chunk(index_);
  // In this order: a length that is read after the link is final.
  const wire::ChunkIndex next = chunk.next.load(std::memory_order_acquire);
  const size_t length = chunk.length.load(std::memory_order_acquire);
  if (length < consumed_ || length > wire::Chunk::kWords ||
      (!is_corrupt_ && !decoder_.decode({chunk.words.data() + consumed_, length - consumed_}))) {
    note_corruption(worker);
  }
  consumed_ = length;
  if (next == wire::kNoChunk) return false;

  const wire::Chunk* following = arena_->chunk(next);
  if (following != nullptr && following->length == 0) return false;  // see Stream::link_new_chunk
  if (following == nullptr && next != wire::kEndOfStream) note_corruption(worker);
  arena_->recycle(index_);
  index_ = following != nullptr ? next : wire::kNoChunk;
  consumed_ = 0;
  return following != nullptr;
}

// Its chunks are still recycled from then on, so that the program never waits for them.
void StreamReader::note_corruption(Worker& worker) {
  if (std::exchange(is_corrupt_, true)) return;
  worker.writer->put(trace::Problem{problem::kCorruptBuffers, 1});
}

void StreamReader::abandon_open_ranges(Worker& worker) {
  decoder_.start(worker);
  decoder_.abandon_open_ranges();
  decoder_.finish();
}

uint32_t ArenaReader::refresh(trace::Writer& writer) {
  streams_.remove_if([](const StreamReader& stream) { return stream.has_ended(); });
  for (const wire::ChunkIndex first : arena_.take_new_streams()) {
    if (streams_.size() < arena_.chunks_in_use()) streams_.emplace_back(arena_, first, *process_);
  }
  wire::Header& header = arena_.header();
  if (header.lost_events != 0) {
    writer.put(trace::Problem{problem::kLostEvents, header.lost_events.exchange(0)});
  }
  if (header.dropped_arguments != 0) {
    writer.put(trace::Problem{problem::kDroppedArguments, header.dropped_arguments.exchange(0)});
  }
  if (header.children_cut_off != 0) {
    writer.put(trace::Problem{problem::kUnfollowedProcesses, header.children_cut_off.exchange(0),
                              "forked in another network namespace, or with no descriptor free"});
  }
  return header.backlog == 0 ? 0 : header.backlog.exchange(0);
}

}  // namespace weft::collector
