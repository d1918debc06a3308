// Text handling for code that runs in the probe, where nothing may allocate or throw.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

namespace weft::wire {

// Unlike substr, this needs nothing from libstdc++.
inline std::string_view first(std::string_view text, size_t bytes) {
  text.remove_suffix(text.size() - std::min(text.size(), bytes));
  return text;
}

// Calls `visit` with each text of a TextList.
template <size_t kBytes, class Visit>
void for_each_text(const std::array<char, kBytes>& list, Visit visit) {
  for (std::string_view rest(list.data(), kBytes); !rest.empty() && rest[0] != '\0';) {
    const std::string_view text = first(rest, rest.find('\0'));
    visit(text);
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
  }
}

// Short, since it goes on stacks that may be small.
using ShortText = std::array<char, 1024>;

// What doesn't fit is cut off.
inline const char* join(ShortText& text, std::initializer_list<std::string_view> parts) {
  char* end = text.data();
  for (const std::string_view part : parts) {
    end = std::ranges::copy(first(part, &text.back() - end), end).out;
  }
  *end = '\0';
  return text.data();
}

}  // namespace weft::wire
