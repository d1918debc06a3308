// What the probe keeps for each thread, and how an event gets hold of a stream.
#pragma once

#include <array>

#include "probe/stream.hpp"

namespace weft::probe {

inline constexpr size_t kLanes = 64;
inline constexpr Lane kScopeLane{0};  // WEFT_SCOPE
inline constexpr Lane kRangeLane{1};  // WEFT_BEGIN
inline constexpr Lane kNoteLane{2};   // Records that belong to no lane.

constexpr uint16_t slot_of(uint64_t label_id) { return label_id % wire::kSlots; }

[[gnu::always_inline]] inline uintptr_t stack_position() {
  return reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
}

struct ThreadIdentity {
  uint32_t tid;
  uint32_t serial;  // Thread ids are reused, and these are not.
};

// It lives in pages of its own, which take memory only where they are written, and which are zero
// again in the child of a fork.
struct ThreadState {
  // Two for each lane. The second takes the events of a signal handler that interrupts an event.
  std::array<Stream, 2 * kLanes> streams;
  ThreadIdentity known_identity;
  uint32_t started_ranges;
  uint64_t ranges_watched;
  std::array<char, 16> name;
  // Which label each slot holds, and on which stream.
  std::array<uint64_t, wire::kSlots> slots;

  static size_t index_of(Lane lane) { return 2 * static_cast<size_t>(lane); }
  Stream& stream(Lane lane) { return streams[index_of(lane)]; }
  [[nodiscard]] size_t index_of(const Stream& stream) const { return &stream - streams.data(); }

  static uint64_t slot_tag(uint64_t label_id, size_t stream) { return label_id << 8 | stream; }
  [[nodiscard]] bool has_defined(uint64_t label_id, size_t stream) const {
    return slots[slot_of(label_id)] == slot_tag(label_id, stream);
  }

  ThreadIdentity identity();
  std::string_view refresh_name();
  [[nodiscard]] std::string_view lane_name(const Stream& stream) const;
};

// Initial-exec, since any other model calls into libc. Libraries that are loaded late get little
// room of this kind, so the state itself is elsewhere.
extern __thread ThreadState* current_thread __attribute__((tls_model("initial-exec")));

[[gnu::cold]] ThreadState* create_thread_state();
void wipe_thread_state();

// Null if there is no memory for it.
[[gnu::always_inline]] inline ThreadState* thread_state() {
  ThreadState* thread = current_thread;
  if (thread == nullptr) [[unlikely]] {
    return create_thread_state();
  }
  return thread;
}

// Picks the stream for an event that finds its lane busy. Null if it has to be dropped.
[[gnu::cold]] Stream* stream_for_interruption(Stream& busy, uintptr_t stack, bool is_end);

// Holds one of the thread's streams for the length of an event.
class Writing {
 public:
  [[gnu::always_inline]] explicit Writing(Lane lane, bool is_end = false)
      : thread_(thread_state()) {
    if (thread_ == nullptr) [[unlikely]] {
      return;
    }
    const uintptr_t stack = stack_position();
    stream_ = &thread_->stream(lane);
    if (stream_->busy != 0) [[unlikely]] {
      stream_ = stream_for_interruption(*stream_, stack, is_end);
      if (stream_ == nullptr) return;
    }
    stream_->busy = stack;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  [[gnu::always_inline]] ~Writing() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (stream_ != nullptr) stream_->busy = 0;
  }

  explicit operator bool() const { return stream_ != nullptr; }
  Stream* operator->() const { return stream_; }
  [[nodiscard]] Stream& stream() const { return *stream_; }
  [[nodiscard]] ThreadState& thread() const { return *thread_; }

 private:
  ThreadState* thread_;
  Stream* stream_ = nullptr;
};

}  // namespace weft::probe
