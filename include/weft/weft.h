/* Weft's annotations for C. There is no library to link, and they do nothing unless the program
 * runs under `weft run`.
 *
 *   WEFT_BEGIN("solve");    opens a range on this thread
 *   WEFT_END();             closes the innermost one that WEFT_BEGIN opened on this thread
 *   WEFT_MARK("converged"); records an instant
 *
 * A name is any C string, and is free to be reused when the call returns. A string literal is
 * fastest. All of them are safe in signal handlers.
 */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include "abi.h"

#define WEFT_BEGIN(name) WEFT_CALL_WITH_NAME_(begin, name)
#define WEFT_END() weft_end_()
#define WEFT_MARK(name) WEFT_CALL_WITH_NAME_(mark, name)

/* Everything below is private. */

#ifdef __cplusplus
extern "C" {
#define WEFT_NULL_ nullptr
#else
#define WEFT_NULL_ NULL
#endif

/* NOLINTBEGIN(misc-definitions-in-headers): weak, so the linker keeps one. */
extern struct weft_module_v1 weft_this_module_v1 __attribute__((weak, visibility("hidden")));
struct weft_module_v1 weft_this_module_v1 = {
    {0x646f6d2d74666577U, 0x8d3b5c0176e2a9f4U}, WEFT_NULL_, &weft_this_module_v1.wanted, 1};
/* NOLINTEND(misc-definitions-in-headers) */

/* Weak, so that static programs and those on an older glibc link without -ldl. */
static void* weft_dlsym_(void*, const char*) __attribute__((weakref("dlsym")));
static char* weft_dlerror_(void) __attribute__((weakref("dlerror")));

__attribute__((noinline, cold, unused)) static const struct weft_probe_v1* weft_find_probe_(void) {
  struct weft_module_v1* module = &weft_this_module_v1;
  const struct weft_probe_v1* probe = WEFT_NULL_;
  const struct weft_probe_v1* (*connect)(void) = WEFT_NULL_;
  void* symbol = WEFT_NULL_;
  /* Cleared first, because dlsym can call malloc, which may be annotated itself. */
  __atomic_store_n(&module->wanted, 0, __ATOMIC_RELAXED);
  if (weft_dlsym_) symbol = weft_dlsym_(WEFT_NULL_, "weft_connect_v1");
  __builtin_memcpy(&connect, &symbol, sizeof symbol);
  if (connect) {
    probe = connect();
  } else if (weft_dlerror_) {
    weft_dlerror_(); /* The program is not to find this failure there. */
  }
  if (probe) {
    __atomic_store_n(&module->probe, probe, __ATOMIC_RELEASE);
    __atomic_store_n(&module->gate, probe->recording, __ATOMIC_RELEASE);
    __atomic_store_n(&module->wanted, 1, __ATOMIC_RELAXED);
  }
  return probe;
}

static __inline__ int weft_is_wanted_(void) {
  return __builtin_expect(__atomic_load_n(&weft_this_module_v1.wanted, __ATOMIC_RELAXED), 0) != 0;
}

static __inline__ const struct weft_probe_v1* weft_probe_(void) {
  const struct weft_probe_v1* probe = __atomic_load_n(&weft_this_module_v1.probe, __ATOMIC_ACQUIRE);
  return probe ? probe : weft_find_probe_();
}

/* Looking at load time keeps dlsym out of signal handlers. Earlier constructors look themselves. */
__attribute__((constructor)) static void weft_look_for_probe_(void) {
  if (weft_is_wanted_()) weft_probe_();
}

static __inline__ size_t weft_length_(const char* name) {
  return name ? __builtin_strlen(name) : 0;
}

static __inline__ void weft_end_(void) {
  const struct weft_probe_v1* probe = weft_is_wanted_() ? weft_probe_() : WEFT_NULL_;
  if (probe) probe->end();
}

#define WEFT_SITE_IF_LITERAL_(site, name) (__builtin_constant_p(name) ? &(site) : WEFT_NULL_)

/* The name is evaluated whether or not the program is traced, so that both runs do the same. */
#define WEFT_CALL_WITH_NAME_(function, name)                                                  \
  do {                                                                                        \
    static struct weft_site_v1 weft_site_;                                                    \
    const char* weft_name_ = (name);                                                          \
    const struct weft_probe_v1* weft_found_ = weft_is_wanted_() ? weft_probe_() : WEFT_NULL_; \
    if (weft_found_) {                                                                        \
      weft_found_->function(WEFT_SITE_IF_LITERAL_(weft_site_, name), weft_name_,              \
                            weft_length_(weft_name_));                                        \
    }                                                                                         \
  } while (0)

#ifdef __cplusplus
}
#endif

#endif
