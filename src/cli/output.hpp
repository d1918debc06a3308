#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace weft::cli {

// Buffered text for a file descriptor. Call flush() at the end; it throws an Error if writing
// fails.
class Output {
 public:
  explicit Output(int fd);

  Output& operator<<(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= 1U << 16) flush();
    return *this;
  }
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    *this << fmt::format(format, std::forward<Args>(args)...);
  }
  // Printable text, broken between words to fit. Later lines start with `indent`.
  void paragraph(std::string_view text, std::string_view indent = "  ");
  void flush();

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  // In columns: $COLUMNS, the terminal's, or a default.
  [[nodiscard]] size_t width() const;

 private:
  int fd_;
  bool is_terminal_;
  std::string buffer_;
};

// One line on stderr.
void complain(std::string_view message);

}  // namespace weft::cli
