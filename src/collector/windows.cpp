#include "collector/windows.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

struct NamedClock {
  std::string_view name;
  clockid_t id;
};
constexpr auto kClocks = std::to_array<NamedClock>({{"realtime", CLOCK_REALTIME},
                                                    {"monotonic", CLOCK_MONOTONIC},
                                                    {"cputime", CLOCK_PROCESS_CPUTIME_ID},
                                                    {"monotonic_raw", CLOCK_MONOTONIC_RAW},
                                                    {"realtime_coarse", CLOCK_REALTIME_COARSE},
                                                    {"monotonic_coarse", CLOCK_MONOTONIC_COARSE},
                                                    {"boottime", CLOCK_BOOTTIME}});

clockid_t parse_clock(std::string_view text) {
  std::string name = lower_case(text);
  if (name.starts_with("clock_")) name.erase(0, 6);
  if (name == "process_cputime_id") name = "cputime";
  std::string known;
  for (const NamedClock& clock : kClocks) {
    if (name == clock.name || text == std::to_string(clock.id)) return clock.id;
    known.append(known.empty() ? "" : ", ").append(clock.name);
  }
  throw Error("there is no clock '{}', only {}", text, known);
}

nanoseconds parse_time(std::string_view text) {
  if (const auto time = parse_duration(text)) return *time;
  throw Error("'{}' is not a time such as 2.5 or 50ms", text);
}

Window parse_window(std::string_view text) {
  if (std::ranges::count(text, ':') > 3) {
    throw Error("it has more fields than DELAY:DURATION:REPEAT:CLOCK");
  }
  std::vector<std::string_view> fields = split(text, ':');
  fields.resize(4);
  Window window;
  if (!fields[0].empty()) window.delay = parse_time(fields[0]);
  if (!fields[1].empty()) window.duration = parse_time(fields[1]);
  if (!fields[2].empty()) {
    const auto repeat = parse_count(fields[2]);
    if (!repeat) throw Error("'{}' is not a number of repeats", fields[2]);
    window.repeat = *repeat;
  }
  if (!fields[3].empty()) window.clock = parse_clock(fields[3]);
  if (window.duration == 0ns && window.repeat != 1) throw Error("it needs a duration to repeat");
  return window;
}

bool is_cpu_time(const Window& window) { return window.clock == CLOCK_PROCESS_CPUTIME_ID; }

}  // namespace

void add_windows(std::string_view list, std::vector<Window>& windows) {
  const std::vector<std::string_view> texts = words_of(list, " ;\t\r\n");
  if (texts.empty()) throw Error("it takes DELAY[:DURATION[:REPEAT[:CLOCK]]]");
  for (const std::string_view text : texts) {
    try {
      const Window window = parse_window(text);
      if (!windows.empty() && (windows.back().duration == 0ns || windows.back().repeat == 0)) {
        throw Error("it would never come, since the window before it never ends");
      }
      windows.push_back(window);
    } catch (const Error& error) {
      throw Error("in '{}', {}", text, error.what());
    }
  }
}

Schedule::Schedule(std::span<const Window> windows, ReadClock read)
    : windows_(windows), read_(std::move(read)), start_(read_(windows.front().clock)) {}

Schedule::State Schedule::look() {
  while (!windows_.empty()) {
    const Window& window = windows_.front();
    const nanoseconds elapsed = read_(window.clock) - start_;
    const nanoseconds period = window.delay + window.duration;
    // A process's CPU time can pass on every core at once.
    const int64_t pace =
        is_cpu_time(window) ? std::max(1U, std::thread::hardware_concurrency()) : 1;
    if (elapsed < window.delay) return {false, (window.delay - elapsed) / pace};
    if (window.duration == 0ns) return {true};
    if (window.repeat == 0 || static_cast<uint64_t>(elapsed / period) < window.repeat) {
      const nanoseconds phase = elapsed % period;
      const bool is_open = phase >= window.delay;
      return {is_open, ((is_open ? period : window.delay) - phase) / pace};
    }

    const nanoseconds length = period * static_cast<int64_t>(window.repeat);
    windows_ = windows_.subspan(1);
    if (windows_.empty()) break;
    const Window& next = windows_.front();
    const nanoseconds late = is_cpu_time(window) || is_cpu_time(next) ? 0ns : elapsed - length;
    start_ = next.clock == window.clock ? start_ + length : read_(next.clock) - late;
  }
  return {};
}

}  // namespace weft::collector
