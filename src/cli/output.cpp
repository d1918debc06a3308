#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace weft::cli {

Output::Output(int fd) : fd_(fd), is_terminal_(isatty(fd) != 0) {}

void Output::paragraph(std::string_view text, std::string_view indent) {
  const size_t limit = width();
  size_t column = 0;
  for (const std::string_view word : split(text, ' ')) {
    const size_t length = display_width(word);
    if (column > 0 && column + 1 + length > limit) {
      *this << "\n" << indent;
      column = indent.size();
    } else if (column > 0) {
      *this << " ";
      ++column;
    }
    *this << word;
    column += length;
  }
  *this << "\n";
}

void Output::flush() {
  if (!write_all(fd_, buffer_)) throw Error("cannot write the output: {}", errno_text());
  buffer_.clear();
}

size_t Output::width() const {
  const char* chosen = std::getenv("COLUMNS");
  size_t columns = chosen != nullptr ? std::strtoul(chosen, nullptr, 10) : 0;
  if (winsize size{}; columns == 0 && ioctl(fd_, TIOCGWINSZ, &size) == 0) columns = size.ws_col;
  return columns == 0 ? 120 : std::max<size_t>(columns, 30);
}

void complain(std::string_view message) {
  std::ignore = write_all(STDERR_FILENO, "weft: " + printable(message) + "\n");
}

}  // namespace weft::cli
