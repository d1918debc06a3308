/* Each kind of annotation once. It is also valid C++. */
#include "testing.h"

#define MILLISECOND ((uint64_t)1000000)

static int evaluated;
static int count_evaluation(void) { return ++evaluated; }

static void* finish_requests(void* id) {
  weft_name_thread("finisher");
  WEFT_BEGIN("receive", weft_flow_in(7));
  WEFT_END();
  WEFT_STOP(*(uint64_t*)id);
  WEFT_STOP_NAMED("across threads");
  return NULL;
}

/* This clock should tick at 1 MHz, and is a quarter too fast. */
static void use_foreign_clock(uint64_t start) {
  const struct weft_clock board = weft_new_clock(1e6, 5000, start);
  WEFT_SPAN("board", 6250, 7500, "drifted", weft_on_clock(&board), weft_text("unit", "dma"));
  weft_sync_clock(&board, 5000 + 12500, start + 10 * MILLISECOND);
}

int main(void) {
  char text[] = "reused";
  const uint64_t start = weft_now();
  uint64_t id = WEFT_START("request", weft_int("number", count_evaluation()));
  WEFT_START_NAMED_IN("net", "across threads", weft_text("peer", "left"));

  WEFT_BEGIN_IN("net", "send", weft_int("signed", -3), weft_uint("unsigned", 4),
                weft_real("real", 0.5), weft_bytes("size", 1024), weft_pointer("at", (void*)16),
                weft_text("text", text), weft_text("null", NULL), weft_flow_out(7));
  text[0] = 'X';
  WEFT_END();
  run_thread(finish_requests, &id);

  WEFT_START_NAMED("first");
  WEFT_START_NAMED("second");
  WEFT_STOP_NAMED("first");
  WEFT_STOP_NAMED("second");
  WEFT_MARK_IN("net", "mark", weft_int("attempt", 2));
  WEFT_COUNTER("depth", 3);
  WEFT_COUNTER_IN("net", "depth", 2.5);

  WEFT_SPAN_IN("net", "wire", start + MILLISECOND, start + 3 * MILLISECOND, "explicit");
  use_foreign_clock(start);
  printf("evaluated %d, recording %d, ids differ %d\n", evaluated, weft_is_recording(),
         weft_unique_id() != weft_unique_id());
  return 0;
}
