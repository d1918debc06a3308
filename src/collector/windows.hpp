// The stretches of time in which a run records.
#pragma once

#include <chrono>
#include <ctime>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace weft::collector {

// Waits for `delay` and records for `duration`, `repeat` times over.
struct Window {
  std::chrono::nanoseconds delay{};
  std::chrono::nanoseconds duration{};  // 0 for the rest of the run
  uint64_t repeat = 1;                  // 0 for ever
  clockid_t clock = CLOCK_MONOTONIC;
};

// Adds each DELAY[:DURATION[:REPEAT[:CLOCK]]] of a list. Throws an Error that names any mistake.
void add_windows(std::string_view list, std::vector<Window>& windows);

// Follows windows one after another. Every edge is reckoned from the start, so being late for one
// doesn't move the next.
class Schedule {
 public:
  using ReadClock = std::function<std::chrono::nanoseconds(clockid_t)>;

  // It starts now.
  Schedule(std::span<const Window> windows, ReadClock read);

  struct State {
    bool is_open = false;
    // The least time that can pass before the next edge, if there is one.
    std::optional<std::chrono::nanoseconds> until_edge;
  };
  State look();

 private:
  std::span<const Window> windows_;  // Those that are not over.
  ReadClock read_;
  std::chrono::nanoseconds start_;  // Of the first of those, on its clock.
};

}  // namespace weft::collector
