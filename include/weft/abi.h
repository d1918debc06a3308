/* What weft.h and the probe agree on; not for direct use. These are compiled into users' programs
 * for good, so they assume nothing of how events are stored, and one named v1 never changes. */
#ifndef WEFT_ABI_H
#define WEFT_ABI_H

#include <stddef.h>
#include <stdint.h>

enum weft_arg_type_v1 {
  WEFT_V1_UINT = 0,
  WEFT_V1_INT = 1,
  WEFT_V1_REAL = 2, /* the bits of a double */
  WEFT_V1_BYTES = 3,
  WEFT_V1_POINTER = 4,
  WEFT_V1_TEXT = 5, /* the address of `length` bytes */
  WEFT_V1_FLOW_OUT = 8,
  WEFT_V1_FLOW_IN = 9,
  WEFT_V1_GLOBAL_FLOW_OUT = 10,
  WEFT_V1_GLOBAL_FLOW_IN = 11,
  WEFT_V1_CLOCK = 255 /* the address of a weft_clock */
};

struct weft_arg {
  const char* key;
  enum weft_arg_type_v1 type;
  uint64_t value;
  size_t length;
};

/* It carries its first reading, so it can be copied, and holds in the child of a fork. */
struct weft_clock {
  uint64_t id;
  double ticks_per_second;
  uint64_t ticks;
  uint64_t time;
};

/* A place in the source. But for its category, which never changes, it belongs to the probe. */
struct weft_site_v1 {
  const unsigned char* gate; /* If this byte is 0, an event here need not call the probe. */
  const char* category;
  const char* name;
  uint64_t id;
  void* state;
};

enum weft_event_kind_v1 {
  WEFT_V1_SCOPE, /* returns a token for end_scope, or 0 if there is nothing to end */
  WEFT_V1_BEGIN, /* This and START_NAMED ignore the gate, since their ends always come. */
  WEFT_V1_MARK,
  WEFT_V1_COUNTER, /* `start` holds the bits of its value, a double */
  WEFT_V1_START,   /* returns an id for stop */
  WEFT_V1_START_NAMED,
  WEFT_V1_SPAN
};

struct weft_event_v1 {
  enum weft_event_kind_v1 kind;
  int is_literal; /* The name outlasts the site, and never changes. */
  const char* name;
  size_t length;
  const struct weft_arg* args;
  size_t arg_count;
  const char* track;
  uint64_t start;
  uint64_t end;
};

struct weft_probe_v1 {
  /* Any event. It copies all that it is given. */
  uint64_t (*record)(struct weft_site_v1* site, const struct weft_event_v1* event);
  /* Short cuts for a literal name with no arguments. */
  uint32_t (*begin_scope)(struct weft_site_v1* site, const char* name, size_t length);
  void (*begin)(struct weft_site_v1* site, const char* name, size_t length);

  void (*end_scope)(uint32_t token);
  void (*end)(void);
  void (*stop)(uint64_t id);
  void (*stop_named)(const char* name, size_t length);

  void (*name_thread)(const char* name);
  uint64_t (*now)(void);
  uint64_t (*unique_id)(void);
  void (*sync_clock)(const struct weft_clock* clock, uint64_t ticks, uint64_t time);

  void (*switch_category)(const char* category, int is_on);
  void (*switch_process)(int is_on);
  void (*switch_thread)(int is_on);
  int (*is_recording)(void);
  void (*snapshot)(const char* reason);
};

/* One in each executable and shared library. A probe that is loaded into a running process can find
 * it by its signature, and switch it on. */
struct weft_module_v1 {
  uint64_t signature[2];
  const struct weft_probe_v1* probe;
  /* Clear while the probe is looked for, and if there is none. It is each site's first gate. */
  unsigned char wanted;
};

#endif
