/* For tools: shared libraries that `weft run --tool LIB` loads into each traced process, where they
 * see the events that the trace records. C99 or C++, and there is no library to link.
 *
 *   static void on_records(void* data, const struct weft_tool_record* const* records, size_t count,
 *                          uint64_t dropped) { ... }
 *
 *   WEFT_TOOL(weft) {
 *     const struct weft_tool_options options = {.on_records = on_records};
 *     weft->start(weft->new_context(&options));
 *     return NULL;
 *   }
 *
 * A built tool keeps working with every later Weft: structs only grow at their ends, and numbers
 * keep their meanings. So pass over kinds, flags and types that you don't know. All times are
 * CLOCK_MONOTONIC in nanoseconds. docs/tools.md says more. */
#ifndef WEFT_TOOL_H
#define WEFT_TOOL_H

#include <stddef.h>
#include <stdint.h>

#define WEFT_TOOL_VERSION 1

/* Records. */

enum weft_tool_kind {
  WEFT_TOOL_CALL = 1,    /* into a runtime, such as cudaLaunchKernel */
  WEFT_TOOL_RANGE = 2,   /* of an annotation */
  WEFT_TOOL_MARK = 3,    /* an instant */
  WEFT_TOOL_COUNTER = 4, /* an instant, with the attribute "value" */
  WEFT_TOOL_SPAN = 5,    /* of an annotation that gave its own times */
  WEFT_TOOL_WORK = 6     /* what a device did for a call: a kernel, a copy, an allocation */
};

enum weft_tool_flag {
  WEFT_TOOL_FAILED = 1,        /* a call that returned an error */
  WEFT_TOOL_UNFINISHED = 2,    /* Its end never came: `end` is when that became clear. */
  WEFT_TOOL_WAITS = 4,         /* a call that blocks until a device catches up */
  WEFT_TOOL_LAUNCHES = 8,      /* a call that yields device work unless it fails */
  WEFT_TOOL_COMMUNICATION = 16 /* work that exchanges data with peers */
};

enum weft_tool_type {
  WEFT_TOOL_UINT = 0,
  WEFT_TOOL_INT = 1,
  WEFT_TOOL_REAL = 2,
  WEFT_TOOL_BYTES = 3,   /* in as_uint */
  WEFT_TOOL_POINTER = 4, /* in as_uint */
  WEFT_TOOL_TEXT = 5
};

/* These come in arrays, so this struct never grows. */
struct weft_tool_attribute {
  const char* key;
  uint32_t type;
  union {
    uint64_t as_uint;
    int64_t as_int;
    double as_real;
    const char* as_text;
  } value;
};

#define WEFT_TOOL_NONE UINT32_MAX

/* It and all that it points to are valid until the callback returns. */
struct weft_tool_record {
  uint32_t kind;
  uint32_t flags;
  const char* category;
  const char* name;   /* of a kernel, its symbol */
  uint32_t operation; /* of a call or a kernel, a small number for its name; otherwise 0 */
  uint32_t thread;    /* the system's id of the thread that began or launched it, or 0 */
  uint64_t start;
  uint64_t end; /* 0 on entry to a call or a range */

  /* Each of these is 0 where there is none. Work has all three from the call that launched it. */
  uint64_t id;        /* of a call or a range */
  uint64_t parent_id; /* of the thread's innermost call or range when this one began */
  uint64_t tool_id;   /* the top of the thread's stack for this context: see push_id */

  uint32_t device; /* of work; otherwise WEFT_TOOL_NONE */
  uint32_t queue;  /* likewise */
  const struct weft_tool_attribute* attributes;
  size_t attribute_count;
};

/* Contexts. */

struct weft_tool_context;

/* NULL matches anything, and a text that ends in '*' whatever starts like it. A kernel matches by
 * its symbol or by its demangled name. */
struct weft_tool_selector {
  const char* category;
  const char* name;
};

/* Set what you need, and leave the rest zero. */
struct weft_tool_options {
  /* The events that match any of these, or all events if there are none. */
  const struct weft_tool_selector* selectors;
  size_t selector_count;

  void* data; /* Each callback gets it first. */

  /* On the event's own thread, for all kinds but spans and work. What on_enter leaves in `note`,
   * on_exit finds there. They run in a signal handler if the program annotates one. */
  void (*on_enter)(void* data, const struct weft_tool_record* record, uint64_t* note);
  void (*on_exit)(void* data, const struct weft_tool_record* record, uint64_t* note);

  /* On the tool's background thread: finished records, and how many have been dropped since the
   * last batch. They come when `watermark` records wait or the buffer is half full, when a window
   * closes, on a flush and at the end. No batch is larger than the watermark. */
  void (*on_records)(void* data, const struct weft_tool_record* const* records, size_t count,
                     uint64_t dropped);
  size_t watermark;    /* 1024 by default */
  size_t buffer_bytes; /* 8 MiB by default */
  int discards;        /* If the buffer is full, drop and count. By default the program waits. */

  /* Once for each id that this context has seen as `id` or `parent_id`, when it will never see it
   * again. On the background thread if a batch had the id, and otherwise on any thread. */
  void (*on_retire)(void* data, uint64_t id);

  /* On the background thread, each time that the process starts or stops recording, whether or not
   * the context is started. Windows are counted from 1. */
  void (*on_window)(void* data, uint32_t number, int is_open);

  /* On the background thread as the process ends, after the tool's last record and retirement. */
  void (*on_finish)(void* data);
};

/* Lookups. What they return lasts as long as the process. */

struct weft_tool_operation {
  uint32_t number;
  const char* category;
  const char* name;
  const char* demangled; /* the name itself, unless it is a C++ symbol */
};

struct weft_tool_device {
  uint32_t number;
  const char* name;
  const char* uuid;
  const struct weft_tool_attribute* properties; /* texts, as `weft info` gives them */
  size_t property_count;
};

/* What Weft does for a tool. It lasts as long as the process, and any thread or callback may use
 * it. A context that is NULL is ignored. */
struct weft_tool_api {
  uint32_t version; /* Weft's, which is at least the tool's */

  /* Only inside WEFT_TOOL. It copies the options, and the context is stopped at first. On failure
   * it gives NULL, and the tool is left out with the reason in the trace. */
  struct weft_tool_context* (*new_context)(const struct weft_tool_options* options);

  /* A context sees all of an event that begins while it is started, and all the work of such a
   * call, and nothing of any other. */
  void (*start)(struct weft_tool_context* context);
  void (*stop)(struct weft_tool_context* context);

  /* Waits up to `device_millis` for the work of the calls that have returned, and then until all
   * finished records and retirements have been delivered. Returns 1 if both came about. On the
   * background thread it can't wait: it returns 0, and they come after the callback. */
  int (*flush)(struct weft_tool_context* context, uint32_t device_millis);

  /* This thread's stack of your own ids for a context. An id that on_enter pushes already applies
   * to that call. push_id returns 0 if memory ran out, and pop_id the id, or 0 if there was none.
   */
  int (*push_id)(struct weft_tool_context* context, uint64_t id);
  uint64_t (*pop_id)(struct weft_tool_context* context);

  /* These give NULL for a number that means nothing yet. Operations are counted from 1, and devices
   * from 0. find_operation gives a name its number, even if no event has had it so far. */
  const struct weft_tool_operation* (*operation)(uint32_t number);
  const struct weft_tool_operation* (*find_operation)(const char* category, const char* name);
  const struct weft_tool_device* (*device)(uint32_t number);
};

#ifdef __cplusplus
#define WEFT_TOOL_EXPORT_ extern "C" __attribute__((visibility("default")))
#else
#define WEFT_TOOL_EXPORT_ __attribute__((visibility("default")))
#endif

/* Begins the definition of the function that sets the tool up, before the program's main(). It
 * returns NULL, or else a text that says why the tool can't run, which goes into the trace. */
#define WEFT_TOOL(api)                                                             \
  WEFT_TOOL_EXPORT_ uint32_t weft_tool_version(void);                              \
  WEFT_TOOL_EXPORT_ uint32_t weft_tool_version(void) { return WEFT_TOOL_VERSION; } \
  WEFT_TOOL_EXPORT_ const char* weft_tool_set_up(const struct weft_tool_api*);     \
  WEFT_TOOL_EXPORT_ const char* weft_tool_set_up(const struct weft_tool_api*(api))

#endif
