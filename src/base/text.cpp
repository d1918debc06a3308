#include "base/text.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>

namespace weft {
namespace {

namespace utf = boost::locale::utf;

// Calls `visit(bytes, code point)` for each character, and for each stray byte with `utf::illegal`.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  for (const char* at = text.begin(); at != text.end();) {
    const char* next = at;
    utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == utf::illegal || code == utf::incomplete) {
      code = utf::illegal;
      next = at + 1;
    }
    visit(std::string_view(at, next), code);
    at = next;
  }
}

template <class Predicate>
std::string escape_where(std::string_view text, Predicate needs_escape) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  std::string out;
  for_each_character(text, [&](std::string_view bytes, utf::code_point code) {
    if (code != utf::illegal && !needs_escape(code)) {
      out += bytes;
    } else if (bytes.size() == 1) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else {
      out += fmt::format("\\u{:04x}", code);
    }
  });
  return out;
}

bool steers_terminal(utf::code_point code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t width_of(std::string_view character) {
  if (character.size() == 1) return 1;
  // fmt pads by display width, so the padding up to two columns tells how wide a character is.
  return 2 - (fmt::formatted_size("{:2}", character) - character.size());
}

}  // namespace

std::string as_utf8(std::string_view text) {
  return escape_where(text, [](utf::code_point code) { return code == 0; });
}

std::string printable(std::string_view text) { return escape_where(text, steers_terminal); }

size_t display_width(std::string_view text) {
  size_t width = 0;
  for_each_character(text, [&](std::string_view bytes, auto) { width += width_of(bytes); });
  return width;
}

std::string elide(std::string_view text, size_t width) {
  const size_t full = display_width(text);
  if (full <= width) return std::string(text);
  constexpr std::string_view kDots = "...";
  if (width <= kDots.size()) return std::string(kDots.substr(0, width));
  const size_t room = width - kDots.size();
  const size_t tail_width = room / 3;
  std::string head;
  std::string tail;
  size_t column = 0;
  for_each_character(text, [&](std::string_view bytes, auto) {
    if (column >= full - tail_width) tail += bytes;
    column += width_of(bytes);
    if (column <= room - tail_width) head += bytes;
  });
  return head.append(kDots).append(tail);
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./+:@,=").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!trimmed(piece).empty()) words.push_back(trimmed(piece));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return words;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

}  // namespace weft
