/* How weft.h finds and calls the probe; not for direct use. */
#ifndef WEFT_DETAIL_H
#define WEFT_DETAIL_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#define WEFT_NULL_ nullptr
#else
#define WEFT_NULL_ NULL
#endif

#define WEFT_INLINE_ static __inline__ __attribute__((always_inline, unused))

WEFT_INLINE_ int weft_is_open_(const unsigned char* gate) {
  return __builtin_expect(__atomic_load_n(gate, __ATOMIC_RELAXED), 0) != 0;
}

#ifdef WEFT_DISABLE

WEFT_INLINE_ const struct weft_probe_v1* weft_probe_(void) { return WEFT_NULL_; }

/* What a macro is given is still checked by the compiler, but not evaluated. */
#define WEFT_IF_ENABLED_(call) (0 ? (call) : (void)0)
#define WEFT_AT_SITE_(category, ...) ((uint64_t)(0 ? WEFT_RECORD_(WEFT_NULL_, __VA_ARGS__) : 0))

#else

/* NOLINTBEGIN(misc-definitions-in-headers): weak, so the linker keeps one. */
extern struct weft_module_v1 weft_this_module_v1 __attribute__((weak, visibility("hidden")));
struct weft_module_v1 weft_this_module_v1 = {
    {0x646f6d2d74666577U, 0x8d3b5c0176e2a9f4U}, WEFT_NULL_, 1};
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
    __atomic_store_n(&module->wanted, 1, __ATOMIC_RELAXED);
  }
  return probe;
}

/* Null if the program is not traced. */
WEFT_INLINE_ const struct weft_probe_v1* weft_probe_(void) {
  const struct weft_probe_v1* probe;
  if (!weft_is_open_(&weft_this_module_v1.wanted)) return WEFT_NULL_;
  probe = __atomic_load_n(&weft_this_module_v1.probe, __ATOMIC_ACQUIRE);
  return probe ? probe : weft_find_probe_();
}

/* Looking at load time keeps dlsym out of signal handlers. Earlier constructors look themselves. */
__attribute__((constructor)) static void weft_look_for_probe_(void) { weft_probe_(); }

#define WEFT_IF_ENABLED_(call) call
#define WEFT_SITE_(site, category)                                                            \
  static struct weft_site_v1 site = {&weft_this_module_v1.wanted, "" category, WEFT_NULL_, 0, \
                                     WEFT_NULL_}

/* What it is given is evaluated whether or not the program is traced, so both runs do the same. */
#define WEFT_AT_SITE_(category, ...)        \
  __extension__({                           \
    WEFT_SITE_(weft_site_, category);       \
    WEFT_RECORD_(&weft_site_, __VA_ARGS__); \
  })

#endif

#define WEFT_CALL_(call)                                     \
  do {                                                       \
    const struct weft_probe_v1* weft_found_ = weft_probe_(); \
    if (weft_found_) weft_found_->call;                      \
  } while (0)
#define WEFT_ASK_(call)                                      \
  __extension__({                                            \
    const struct weft_probe_v1* weft_found_ = weft_probe_(); \
    weft_found_ ? weft_found_->call : 0;                     \
  })

WEFT_INLINE_ size_t weft_length_(const char* text) { return text ? __builtin_strlen(text) : 0; }

WEFT_INLINE_ uint64_t weft_bits_(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

WEFT_INLINE_ struct weft_arg weft_arg_(const char* key, enum weft_arg_type_v1 type, uint64_t value,
                                       size_t length) {
  const struct weft_arg made = {key, type, value, length};
  return made;
}

/* Asked first, so that a list of arguments is not even built for nothing. */
WEFT_INLINE_ int weft_may_record_(const struct weft_site_v1* site, enum weft_event_kind_v1 kind) {
  if (kind == WEFT_V1_BEGIN || kind == WEFT_V1_START_NAMED) return weft_probe_() != WEFT_NULL_;
  return weft_is_open_(__atomic_load_n(&site->gate, __ATOMIC_RELAXED));
}

/* A C string is measured only once it is known to be wanted. */
#define WEFT_UNMEASURED_ (~(size_t)0)

WEFT_INLINE_ uint64_t weft_record_(struct weft_site_v1* site, enum weft_event_kind_v1 kind,
                                   const char* track, uint64_t start, uint64_t end, int is_literal,
                                   const char* name, size_t length, const struct weft_arg* args,
                                   size_t arg_count) {
  const struct weft_probe_v1* probe = weft_probe_();
  if (!probe) return 0;
  if (length == WEFT_UNMEASURED_) length = weft_length_(name);
  if (is_literal && arg_count == 0 && kind == WEFT_V1_SCOPE) {
    return probe->begin_scope(site, name, length);
  }
  if (is_literal && arg_count == 0 && kind == WEFT_V1_BEGIN) {
    probe->begin(site, name, length);
    return 0;
  }
  {
    const struct weft_event_v1 event = {kind,      is_literal, name,  length, args,
                                        arg_count, track,      start, end};
    return probe->record(site, &event);
  }
}

WEFT_INLINE_ void weft_stop_(uint64_t id) {
  if (id != 0) WEFT_CALL_(stop(id));
}

#define WEFT_EVENT_(kind, category, ...) \
  WEFT_EVENT_AT_(kind, category, WEFT_NULL_, 0, 0, __VA_ARGS__)
/* The last argument is only there so that the list after the name is never empty. */
#define WEFT_EVENT_AT_(kind, category, track, start, end, ...) \
  WEFT_AT_SITE_(category, kind, track, start, end, __VA_ARGS__, WEFT_NO_ARG_)
#define WEFT_NO_ARG_ weft_arg_("", WEFT_V1_UINT, 0, 0)

#ifdef __cplusplus
}

extern "C++" {
namespace weft {
namespace v1 {

/* A C string, a std::string or a std::string_view. */
struct Text {
  // NOLINTBEGIN(google-explicit-constructor): any of those is to pass for one
  __attribute__((always_inline)) Text(const char* text) : data(text), size(WEFT_UNMEASURED_) {}
  template <class String, class = decltype(static_cast<const String*>(nullptr)->size())>
  __attribute__((always_inline)) Text(const String& text) : data(text.data()), size(text.size()) {}
  // NOLINTEND(google-explicit-constructor)

  const char* data;
  size_t size;
};

/* All in one expression, so that temporaries last until they are copied. */
template <class... Args>
WEFT_INLINE_ uint64_t record(weft_site_v1* site, weft_event_kind_v1 kind, const char* track,
                             uint64_t start, uint64_t end, bool is_constant, Text name,
                             Args... args) {
  if (!weft_may_record_(site, kind)) return 0;
  const weft_arg list[] = {args...};  // NOLINT(modernize-avoid-c-arrays): it includes no header
  return weft_record_(site, kind, track, start, end, is_constant && name.size == WEFT_UNMEASURED_,
                      name.data, name.size, sizeof...(args) > 1 ? list : nullptr,
                      sizeof...(args) - 1);
}

}  // namespace v1
}  // namespace weft

WEFT_INLINE_ void weft_stop_named_(::weft::v1::Text name) {
  WEFT_CALL_(
      stop_named(name.data, name.size != WEFT_UNMEASURED_ ? name.size : weft_length_(name.data)));
}
}

#define WEFT_RECORD_(site, kind, track, start, end, name, ...) \
  ::weft::v1::record(site, kind, track, start, end, __builtin_constant_p(name), name, __VA_ARGS__)

#else

WEFT_INLINE_ void weft_stop_named_(const char* name) {
  WEFT_CALL_(stop_named(name, weft_length_(name)));
}

#define WEFT_LIST_(...) ((const struct weft_arg[]){__VA_ARGS__})
#define WEFT_RECORD_(site, kind, track, start, end, name, ...)                                    \
  (weft_may_record_(site, kind)                                                                   \
       ? weft_record_(site, kind, track, start, end, __builtin_constant_p(name), name,            \
                      WEFT_UNMEASURED_, WEFT_LIST_(__VA_ARGS__),                                  \
                      sizeof WEFT_LIST_(__VA_ARGS__) / sizeof(struct weft_arg) - 1)               \
       : ((void)(track), (void)(start), (void)(end), (void)(name), (void)WEFT_LIST_(__VA_ARGS__), \
          (uint64_t)0))

#endif

#endif
