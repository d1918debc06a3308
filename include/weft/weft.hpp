// Weft's annotations for C++11 and later, on top of those in weft.h. There is no library to link.
//
//   WEFT_SCOPE("solve");    a range from here to the end of the enclosing block
//
// The name is a C string, a std::string or a std::string_view. A string literal is fastest.
#ifndef WEFT_WEFT_HPP
#define WEFT_WEFT_HPP

#include "weft.h"

#define WEFT_SCOPE(name) WEFT_SCOPE_NUMBERED_(name, __COUNTER__)

// Everything below is private.

#define WEFT_SCOPE_NUMBERED_(name, number) WEFT_SCOPE_PASTED_(name, number)
#define WEFT_SCOPE_PASTED_(name, number)    \
  static ::weft_site_v1 weft_site_##number; \
  const ::weft::v1::Scope weft_scope_##number(WEFT_SITE_IF_LITERAL_(weft_site_##number, name), name)

namespace weft {
namespace v1 {

// Its functions are always inlined, because each module has a gate of its own.
class Scope {
 public:
  __attribute__((always_inline)) Scope(weft_site_v1* site, const char* name) noexcept {
    if (is_recording()) begin(site, name, weft_length_(name));
  }

  template <class String, class = decltype(static_cast<const String*>(nullptr)->size())>
  __attribute__((always_inline)) Scope(weft_site_v1* /*site*/, const String& name) noexcept {
    if (is_recording()) begin(nullptr, name.data(), name.size());
  }

  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  __attribute__((always_inline)) ~Scope() {
    if (__builtin_expect(token_ != 0, 0)) weft_probe_()->end_scope(token_);
  }

 private:
  __attribute__((always_inline)) static bool is_recording() {
    const unsigned char* gate = __atomic_load_n(&weft_this_module_v1.gate, __ATOMIC_RELAXED);
    return __builtin_expect(__atomic_load_n(gate, __ATOMIC_RELAXED), 0) != 0;
  }

  __attribute__((always_inline)) void begin(weft_site_v1* site, const char* name, size_t length) {
    if (const weft_probe_v1* probe = weft_probe_()) token_ = probe->begin_scope(site, name, length);
  }

  uint32_t token_ = 0;  // Zero if no range began, and then none is ended.
};

}  // namespace v1
}  // namespace weft

#endif
