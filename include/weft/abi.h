/* What weft.h and the probe agree on; not for direct use. These are compiled into users' programs
 * for good, so they assume nothing of how events are stored, and one named v1 never changes. */
#ifndef WEFT_ABI_H
#define WEFT_ABI_H

#include <stddef.h>
#include <stdint.h>

/* A place in the source whose name is a literal. It starts as zeros and belongs to the probe. */
struct weft_site_v1 {
  const char* name;
  uint64_t id;
};

/* With a null site, the name is copied. */
struct weft_probe_v1 {
  const unsigned char* recording;
  uint32_t (*begin_scope)(struct weft_site_v1* site, const char* name, size_t length);
  void (*end_scope)(uint32_t token);
  void (*begin)(struct weft_site_v1* site, const char* name, size_t length);
  void (*end)(void);
  void (*mark)(struct weft_site_v1* site, const char* name, size_t length);
};

/* One in each executable and shared library. A probe that is loaded into a running process can find
 * it by its signature, and switch it on. */
struct weft_module_v1 {
  uint64_t signature[2];
  const struct weft_probe_v1* probe;
  const unsigned char* gate; /* A scope is recorded if this byte is set. */
  unsigned char wanted;      /* Clear while the probe is looked for, and if there is none. */
};

#endif
