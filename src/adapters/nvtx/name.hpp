#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cwchar>
#include <string_view>

#include "probe/guards.hpp"

namespace weft::nvtx {

// Returns how many bytes it wrote, which is at most four.
inline size_t write_utf8(uint32_t code, char* out) {
  constexpr std::array<uint32_t, 4> kLeads = {0x00, 0xc0, 0xe0, 0xf0};
  code = std::min<uint32_t>(code, 0x10ffff);
  const int trailing = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  *out++ = static_cast<char>(kLeads[trailing] | code >> (6 * trailing));
  for (int left = trailing; left-- > 0;)
    *out++ = static_cast<char>(0x80 | (code >> (6 * left) & 63));
  return 1 + trailing;
}

// A name as UTF-8, from either of the two forms that NVTX takes. Null is the empty name.
template <class Char>
class Name;

template <>
class Name<char> {
 public:
  explicit Name(const char* text) : text_(text != nullptr ? text : "") {}
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

// libc's conversion follows the program's locale, which by default has no UTF-8.
template <>
class Name<wchar_t> {
 public:
  explicit Name(const wchar_t* text) {
    const std::wstring_view wide(text != nullptr ? text : L"");
    if (4 * wide.size() > small_.size()) {
      const probe::KeepErrno keep_errno;
      bytes_ = static_cast<char*>(malloc(4 * wide.size()));
      if (bytes_ == nullptr) return;
    }
    for (const wchar_t character : wide) size_ += write_utf8(character, bytes_ + size_);
  }
  Name(const Name&) = delete;
  Name& operator=(const Name&) = delete;
  ~Name() {
    if (bytes_ != small_.data()) free(bytes_);
  }

  [[nodiscard]] std::string_view text() const { return {bytes_, size_}; }

 private:
  std::array<char, 256> small_;
  char* bytes_ = small_.data();
  size_t size_ = 0;
};

}  // namespace weft::nvtx
