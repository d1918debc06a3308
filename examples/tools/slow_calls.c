/* Says at once when a call or a range has taken longer than $SLOW_MILLIS, or else 10 ms.
 *
 *   cc -shared -fPIC -Iinclude examples/tools/slow_calls.c -o slow_calls.so
 *   weft run --tool slow_calls.so -- PROGRAM
 */
#include <stdio.h>
#include <stdlib.h>
#include <weft/tool.h>

static double limit_millis = 10;

static void report_if_slow(void* data, const struct weft_tool_record* record, uint64_t* note) {
  (void)data, (void)note;
  const double millis = (double)(record->end - record->start) / 1e6;
  if (millis > limit_millis) {
    fprintf(stderr, "slow: %s took %.1f ms on thread %u\n", record->name, millis, record->thread);
  }
}

WEFT_TOOL(weft) {
  const char* limit = getenv("SLOW_MILLIS");
  if (limit != NULL) {
    char* end = NULL;
    limit_millis = strtod(limit, &end);
    if (end == limit || *end != '\0') return "SLOW_MILLIS is not a number";
  }
  const struct weft_tool_options options = {.on_exit = report_if_slow};
  weft->start(weft->new_context(&options));
  return NULL;
}
