#include "base/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/file.hpp"

namespace weft {

using namespace std::chrono_literals;

Progress::Progress(std::string activity, uint64_t total)
    : activity_(std::move(activity)),
      total_(std::max<uint64_t>(total, 1)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
  if (drawn_) std::ignore = write_all(STDERR_FILENO, "\r\033[K");
}

void Progress::advance(uint64_t amount) {
  if (!on_terminal_) return;
  const uint64_t done = done_ += amount;
  const std::unique_lock lock(drawing_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock || now < next_draw_) return;
  next_draw_ = now + 100ms;
  drawn_ = write_all(STDERR_FILENO, fmt::format("\r\033[Kweft: {} {}%", activity_,
                                                std::min<uint64_t>(100 * done / total_, 99)));
}

}  // namespace weft
