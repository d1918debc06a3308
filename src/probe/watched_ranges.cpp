#include "probe/watched_ranges.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "probe/intern.hpp"
#include "probe/switches.hpp"

namespace weft::probe {

// A stack in pages of its own, since a signal handler can't call malloc.
struct WatchedRanges {
  size_t bytes;
  size_t count;

  WatchedRange* ranges() { return reinterpret_cast<WatchedRange*>(this + 1); }
  [[nodiscard]] bool is_full() const {
    return sizeof *this + ((count + 1) * sizeof(WatchedRange)) > bytes;
  }
};

namespace {

[[gnu::cold]] bool grow(WatchedRanges*& stack) {
  const Undisturbed undisturbed;
  const size_t bytes = stack != nullptr ? 2 * stack->bytes : 16 << 10;
  void* pages = stack != nullptr ? mremap(stack, stack->bytes, bytes, MREMAP_MAYMOVE)
                                 : map_wiped_on_fork(bytes);
  if (pages == nullptr || pages == MAP_FAILED) return false;
  stack = static_cast<WatchedRanges*>(pages);
  stack->bytes = bytes;
  return true;
}

}  // namespace

void Watch::finish(const Seen* how) const {
  if (observed != nullptr) the_observer.load()->end(observed, how);
  if (is_capture_range) leave_capture_range();
}

WatchedRange* push_watched(ThreadState& thread, Stream& stream, const Watch& watch) {
  WatchedRanges*& stack = stream.watched;
  if ((stack == nullptr || stack->is_full()) && !grow(stack)) return nullptr;
  WatchedRange& range = stack->ranges()[stack->count];
  range.watch = watch;
  if (watch.name.size() <= range.short_name.size()) {
    std::ranges::copy(watch.name, range.short_name.begin());
  } else {
    const Interned* lasting = intern(watch.name);
    range.watch.name = lasting != nullptr ? lasting->text : std::string_view();
  }
  range.depth = stream.depth;
  range.order = ++thread.ranges_watched;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  ++stack->count;
  stream.watched_depth = stream.depth;
  return &range;
}

WatchedRange& pop_watched(Stream& stream) {
  WatchedRanges& stack = *stream.watched;
  stream.watched_depth = stack.count > 1 ? stack.ranges()[stack.count - 2].depth : 0;
  return stack.ranges()[--stack.count];
}

void abandon_watched_ranges(ThreadState& thread) {
  for (Stream& stream : thread.streams) {
    while (stream.watched_depth > 0) Watch(pop_watched(stream).watch).finish(nullptr);
    if (WatchedRanges* stack = std::exchange(stream.watched, nullptr)) munmap(stack, stack->bytes);
  }
}

std::span<CapturedRange> captured_ranges(std::span<CapturedRange> into) {
  ThreadState* thread = current_thread;
  if (thread == nullptr) return {};
  size_t count = 0;
  for (uint64_t after = 0; count < into.size();) {
    const WatchedRange* next = nullptr;
    for (const Stream& stream : thread->streams) {
      if (stream.watched_depth == 0) continue;
      for (const WatchedRange& range : std::span(stream.watched->ranges(), stream.watched->count)) {
        if (range.watch.captured_as == nullptr || range.order <= after) continue;
        if (next == nullptr || range.order < next->order) next = &range;
        break;
      }
    }
    if (next == nullptr) break;
    into[count++] = {next->watch.captured_as->name, next->name()};
    after = next->order;
  }
  return into.first(count);
}

}  // namespace weft::probe
