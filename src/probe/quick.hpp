// The commonest events, for when nothing is unusual: the gate is open, the stream has room and
// knows the label, and the clock is the cycle counter. Otherwise these do nothing and return false,
// and the caller takes the general way. They call nothing, so their callers need no stack frame,
// and that leaves few enough instructions to hide behind the read of the counter.
#pragma once

#include "probe/categories.hpp"
#include "probe/thread_state.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace weft::probe::quick {

// `write(thread, stream)` may use up to `words` at the stream's cursor.
template <class Write>
[[gnu::always_inline]] inline bool with_room(Lane lane, ptrdiff_t words, Write write) {
  ThreadState* thread = current_thread;
  if (thread == nullptr) [[unlikely]]
    return false;
  Stream& stream = thread->stream(lane);
  if (stream.busy != 0) [[unlikely]]
    return false;
  stream.busy = stack_position();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool written =
      __builtin_expect(stream.limit - stream.cursor >= words && write(*thread, stream), 1);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  stream.busy = 0;
  return written;
}

// The collector's core read a chunk last, so each line is asked for well before it is written.
[[gnu::always_inline]] inline void claim_line(const uint64_t* record) {
  __builtin_prefetch(record + 128, 1);
}

[[gnu::always_inline]] inline void commit(Stream& stream, uint64_t* record, wire::Op op,
                                          size_t words) {
  *record = wire::first_word(op, wire::read_cycle_counter());
  stream.publish(record + words);
}

// Each of these sets `depth` to how many ranges are open afterwards. This one is for an open gate,
// which vouches for the clock.
[[gnu::always_inline]] inline bool begin(Lane lane, uint64_t label_id, uint32_t& depth) {
  return with_room(lane, 2,
                   [&](ThreadState& thread, Stream& stream) __attribute__((always_inline)) {
                     if (!thread.has_defined(label_id, ThreadState::index_of(lane))) [[unlikely]]
                       return false;
                     uint64_t* record = stream.cursor;
                     claim_line(record);
                     record[1] = slot_of(label_id);
                     commit(stream, record, wire::Op::kEvent, 2);
                     depth = ++stream.depth;
                     return true;
                   });
}

// If `depth` is not 0, it is what the caller expects the depth to be.
[[gnu::always_inline]] inline bool end(Lane lane, uint32_t& depth) {
  return with_room(lane, 1, [&](ThreadState&, Stream& stream) __attribute__((always_inline)) {
    if (!use_cycle_counter || stream.depth <= stream.watched_depth ||
        (depth != 0 && stream.depth != depth)) [[unlikely]]
      return false;
    commit(stream, stream.cursor, wire::Op::kEnd, 1);
    depth = --stream.depth;
    return true;
  });
}

#if defined(__SSE2__) && !defined(WEFT_SANITIZED)

// Copies 64 bytes and finds the name's end among them, with no branch on its length. As in libc's
// strlen, reading past that end is safe within a page. Those bytes never reach the trace.
[[gnu::always_inline]] inline bool begin_named(Lane lane, const Label& label, const char* name,
                                               uint32_t& depth) {
  constexpr size_t kBytes = 64;
  constexpr size_t kPage = 4096;
  if (name == nullptr || reinterpret_cast<uintptr_t>(name) % kPage > kPage - kBytes) [[unlikely]]
    return false;
  const Category* category = label.category.load(std::memory_order_acquire);
  if (category == nullptr || category->gate() != wire::Gate::kOpen) [[unlikely]]
    return false;
  const uint64_t id = label.id.load(std::memory_order_relaxed);
  return with_room(
      lane, 2 + (kBytes / 8),
      [&](ThreadState& thread, Stream& stream) __attribute__((always_inline)) {
        uint64_t* record = stream.cursor;
        claim_line(record);
        claim_line(record + 8);
        uint64_t zeros = 0;
#pragma GCC unroll 4
        for (size_t at = 0; at < kBytes; at += 16) {
          const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(name + at));
          _mm_storeu_si128(reinterpret_cast<__m128i*>(record + 2 + (at / 8)), bytes);
          zeros |=
              static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())))
              << at;
        }
        if (zeros == 0 || id == 0 || !thread.has_defined(id, ThreadState::index_of(lane)))
            [[unlikely]]
          return false;
        const wire::Shape shape{.slot = slot_of(id),
                                .text_bytes = static_cast<uint32_t>(std::countr_zero(zeros))};
        record[1] = std::bit_cast<uint64_t>(shape);
        commit(stream, record, wire::Op::kNamedEvent, shape.words());
        depth = ++stream.depth;
        return true;
      });
}

#else

inline bool begin_named(Lane /*lane*/, const Label& /*label*/, const char* /*name*/,
                        uint32_t& /*depth*/) {
  return false;
}

#endif

[[gnu::noinline]] inline int push_the_general_way(Lane lane, const Label& label, const char* name) {
  return probe::begin_named(lane, label, name != nullptr ? name : "");
}

// The push and pop of an annotation API. They return as begin_named and end in probe.hpp do.
[[gnu::always_inline]] inline int push(Lane lane, const Label& label, const char* name) {
  uint32_t depth = 0;
  if (begin_named(lane, label, name, depth)) [[likely]]
    return static_cast<int>(depth) - 1;
  return push_the_general_way(lane, label, name);
}

[[gnu::always_inline]] inline int pop(Lane lane) {
  uint32_t depth = 0;
  if (end(lane, depth)) [[likely]]
    return static_cast<int>(depth);
  return probe::end(lane);
}

}  // namespace weft::probe::quick
