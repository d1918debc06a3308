// Names come from the traced program and may hold any bytes. These make them safe to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

// Zero bytes and those that are not UTF-8 become `\xNN`, so that different names stay different.
std::string as_utf8(std::string_view text);

// Also spells out control characters and those that reorder text, for a terminal.
std::string printable(std::string_view text);

// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

// Cuts printable text to `width` columns, keeping both of its ends.
std::string elide(std::string_view text, size_t width);

// Quotes a word for a shell, if it needs that.
std::string shell_word(std::string_view word);

// The pieces between separators. A separator at the very end starts no further piece.
std::vector<std::string_view> split(std::string_view text, char separator);
// The same for a list that a user typed: any of several separators, and no empty pieces.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators);

std::string_view trimmed(std::string_view text);
// Of ASCII's letters.
std::string lower_case(std::string_view text);

}  // namespace weft
