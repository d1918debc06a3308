// Weft's annotations for C++11 and later, on top of those in weft.h. There is no library to link.
//
//   WEFT_SCOPE("solve", weft::arg("size", size));    a range to the end of the enclosing block
//
// In C++ a name is a C string, a std::string or a std::string_view. A string literal is fastest.
#ifndef WEFT_WEFT_HPP
#define WEFT_WEFT_HPP

#include <type_traits>

#include "weft.h"

#define WEFT_SCOPE(...) WEFT_SCOPE_IN("user", __VA_ARGS__)
#define WEFT_SCOPE_IN(category, ...) WEFT_SCOPE_NUMBERED_(__COUNTER__, category, __VA_ARGS__)

namespace weft {

// An argument of whichever type its value has.
template <class T, typename std::enable_if<std::is_integral<T>::value || std::is_enum<T>::value,
                                           int>::type = 0>
WEFT_INLINE_ weft_arg arg(const char* key, T value) {
  return std::is_unsigned<T>::value ? weft_uint(key, static_cast<uint64_t>(value))
                                    : weft_int(key, static_cast<int64_t>(value));
}
template <class T, typename std::enable_if<std::is_floating_point<T>::value, int>::type = 0>
WEFT_INLINE_ weft_arg arg(const char* key, T value) {
  return weft_real(key, static_cast<double>(value));
}
WEFT_INLINE_ weft_arg arg(const char* key, const char* text) { return weft_text(key, text); }
WEFT_INLINE_ weft_arg arg(const char* key, const volatile void* address) {
  return weft_pointer(key, address);
}
template <class String, class = decltype(static_cast<const String*>(nullptr)->find("", 0))>
WEFT_INLINE_ weft_arg arg(const char* key, const String& text) {
  return weft_arg_(key, WEFT_V1_TEXT, reinterpret_cast<uintptr_t>(text.data()), text.size());
}

// Everything below is private.

#define WEFT_SCOPE_NUMBERED_(number, ...) WEFT_SCOPE_PASTED_(number, __VA_ARGS__)

#ifdef WEFT_DISABLE

#define WEFT_SCOPE_PASTED_(number, ...) (void)WEFT_EVENT_(WEFT_V1_SCOPE, __VA_ARGS__)

#else

#define WEFT_SCOPE_PASTED_(number, category, ...) \
  WEFT_SITE_(weft_site_##number, category);       \
  const ::weft::v1::Scope weft_scope_##number(    \
      WEFT_SCOPE_BEGIN_(&weft_site_##number, __VA_ARGS__, WEFT_NO_ARG_))
#define WEFT_SCOPE_BEGIN_(site, ...) WEFT_RECORD_(site, WEFT_V1_SCOPE, nullptr, 0, 0, __VA_ARGS__)

namespace v1 {

// Its functions are always inlined, because each module finds the probe for itself.
class Scope {
 public:
  __attribute__((always_inline)) explicit Scope(uint64_t token) noexcept
      : token_(static_cast<uint32_t>(token)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  __attribute__((always_inline)) ~Scope() {
    if (__builtin_expect(token_ != 0, 0)) weft_this_module_v1.probe->end_scope(token_);
  }

 private:
  uint32_t token_;  // Zero if no range began, and then none is ended.
};

}  // namespace v1

#endif

}  // namespace weft

#endif
