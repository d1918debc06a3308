/* Weft's annotations for C99 and later. There is no library to link, and they do nothing unless the
 * program runs under `weft run`. Defining WEFT_DISABLE compiles them out.
 *
 *   WEFT_BEGIN("send", weft_bytes("size", size));
 *   WEFT_END();
 *
 * Names and texts are copied, and free to be reused when the call returns. A string literal is the
 * fastest name. Up to 32 arguments can follow a name. Each macro that makes an event has a twin
 * ending in _IN, which first takes a category as a string literal. All are safe in signal handlers.
 */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include "detail.h"

/* A range on this thread. WEFT_END closes the innermost one that WEFT_BEGIN opened here. */
#define WEFT_BEGIN(...) WEFT_BEGIN_IN("user", __VA_ARGS__)
#define WEFT_BEGIN_IN(category, ...) (void)WEFT_EVENT_(WEFT_V1_BEGIN, category, __VA_ARGS__)
#define WEFT_END() WEFT_CALL_(end())

/* A range that may overlap others, and that any thread may stop. WEFT_START gives a uint64_t. */
#define WEFT_START(...) WEFT_START_IN("user", __VA_ARGS__)
#define WEFT_START_IN(category, ...) WEFT_EVENT_(WEFT_V1_START, category, __VA_ARGS__)
#define WEFT_STOP(id) WEFT_IF_ENABLED_(weft_stop_(id))

/* The same, stopped by its name: this thread's latest of that name, or else any thread's. */
#define WEFT_START_NAMED(...) WEFT_START_NAMED_IN("user", __VA_ARGS__)
#define WEFT_START_NAMED_IN(category, ...) \
  (void)WEFT_EVENT_(WEFT_V1_START_NAMED, category, __VA_ARGS__)
#define WEFT_STOP_NAMED(name) WEFT_IF_ENABLED_(weft_stop_named_(name))

/* An instant. */
#define WEFT_MARK(...) WEFT_MARK_IN("user", __VA_ARGS__)
#define WEFT_MARK_IN(category, ...) (void)WEFT_EVENT_(WEFT_V1_MARK, category, __VA_ARGS__)

/* The value that a counter of this process has from now on. */
#define WEFT_COUNTER(name, value) WEFT_COUNTER_IN("user", name, value)
#define WEFT_COUNTER_IN(category, name, value) \
  (void)WEFT_EVENT_AT_(WEFT_V1_COUNTER, category, WEFT_NULL_, weft_bits_((double)(value)), 0, name)

/* WEFT_SPAN(track, start, end, name): work on a named track of this process, with times from
 * weft_now(), or from the clock that a weft_on_clock() argument gives. */
#define WEFT_SPAN(...) WEFT_SPAN_IN("user", __VA_ARGS__)
#define WEFT_SPAN_IN(category, track, start, end, ...) \
  (void)WEFT_EVENT_AT_(WEFT_V1_SPAN, category, track, start, end, __VA_ARGS__)

/* Arguments. */

WEFT_INLINE_ struct weft_arg weft_int(const char* key, int64_t value) {
  return weft_arg_(key, WEFT_V1_INT, (uint64_t)value, 0);
}
WEFT_INLINE_ struct weft_arg weft_uint(const char* key, uint64_t value) {
  return weft_arg_(key, WEFT_V1_UINT, value, 0);
}
WEFT_INLINE_ struct weft_arg weft_real(const char* key, double value) {
  return weft_arg_(key, WEFT_V1_REAL, weft_bits_(value), 0);
}
WEFT_INLINE_ struct weft_arg weft_bytes(const char* key, uint64_t count) {
  return weft_arg_(key, WEFT_V1_BYTES, count, 0);
}
WEFT_INLINE_ struct weft_arg weft_pointer(const char* key, const volatile void* address) {
  return weft_arg_(key, WEFT_V1_POINTER, (uintptr_t)address, 0);
}
WEFT_INLINE_ struct weft_arg weft_text(const char* key, const char* text) {
  return weft_arg_(key, WEFT_V1_TEXT, (uintptr_t)text, weft_length_(text));
}

/* An arrow leads from an event with weft_flow_out to the next with weft_flow_in and the same id.
 * Those ids belong to the process, and the global ones to the whole trace. */
WEFT_INLINE_ struct weft_arg weft_flow_out(uint64_t id) {
  return weft_arg_("flow_out", WEFT_V1_FLOW_OUT, id, 0);
}
WEFT_INLINE_ struct weft_arg weft_flow_in(uint64_t id) {
  return weft_arg_("flow_in", WEFT_V1_FLOW_IN, id, 0);
}
WEFT_INLINE_ struct weft_arg weft_global_flow_out(uint64_t id) {
  return weft_arg_("flow_out", WEFT_V1_GLOBAL_FLOW_OUT, id, 0);
}
WEFT_INLINE_ struct weft_arg weft_global_flow_in(uint64_t id) {
  return weft_arg_("flow_in", WEFT_V1_GLOBAL_FLOW_IN, id, 0);
}

/* A number that no other call gives, in any process. 0 if the program is not traced. */
WEFT_INLINE_ uint64_t weft_unique_id(void) { return WEFT_ASK_(unique_id()); }

/* Clocks. */

/* CLOCK_MONOTONIC in nanoseconds. 0 if the program is not traced. */
WEFT_INLINE_ uint64_t weft_now(void) { return WEFT_ASK_(now()); }

/* A foreign clock, which read `ticks` when weft_now() was `time`. */
WEFT_INLINE_ struct weft_clock weft_new_clock(double ticks_per_second, uint64_t ticks,
                                              uint64_t time) {
  const struct weft_clock made = {weft_unique_id(), ticks_per_second, ticks, time};
  return made;
}

/* A later pair of readings. Times between pairs are interpolated, which takes out the drift. */
WEFT_INLINE_ void weft_sync_clock(const struct weft_clock* foreign, uint64_t ticks, uint64_t time) {
  WEFT_CALL_(sync_clock(foreign, ticks, time));
}

WEFT_INLINE_ struct weft_arg weft_on_clock(const struct weft_clock* foreign) {
  return weft_arg_("", WEFT_V1_CLOCK, (uintptr_t)foreign, 0);
}

/* What is recorded. A range that began is ended whatever these do meanwhile. */

WEFT_INLINE_ void weft_pause(void) { WEFT_CALL_(switch_process(0)); }
WEFT_INLINE_ void weft_resume(void) { WEFT_CALL_(switch_process(1)); }
WEFT_INLINE_ void weft_pause_thread(void) { WEFT_CALL_(switch_thread(0)); }
WEFT_INLINE_ void weft_resume_thread(void) { WEFT_CALL_(switch_thread(1)); }
WEFT_INLINE_ void weft_enable(const char* category) { WEFT_CALL_(switch_category(category, 1)); }
WEFT_INLINE_ void weft_disable(const char* category) { WEFT_CALL_(switch_category(category, 0)); }
/* Whether this thread's events are being recorded. */
WEFT_INLINE_ int weft_is_recording(void) { return WEFT_ASK_(is_recording()); }

/* Has the collector save what the trace holds. It returns at once. */
WEFT_INLINE_ void weft_snapshot(const char* reason) { WEFT_CALL_(snapshot(reason)); }

WEFT_INLINE_ void weft_name_thread(const char* name) { WEFT_CALL_(name_thread(name)); }

#endif
