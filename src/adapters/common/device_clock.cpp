#include "adapters/common/device_clock.hpp"

#include <algorithm>
#include <cstdlib>

#include "wire/ticks.hpp"

namespace weft::adapter {
namespace {

constexpr std::array<clockid_t, HostClocks::kCount> kClocks = {CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
                                                               CLOCK_BOOTTIME, CLOCK_REALTIME};

int64_t read(clockid_t clock) { return static_cast<int64_t>(wire::read_clock(clock)); }

// The most that the kernel slews a clock by is 500 parts in a million.
int64_t most_slew_in(int64_t nanos) { return std::abs(nanos) / 2000; }
// Quartz keeps within 50.
int64_t most_drift_in(int64_t nanos) { return std::abs(nanos) / 20'000; }

// Some runtimes round their times to microseconds.
constexpr int64_t kRounding = 1000;

}  // namespace

HostClocks HostClocks::read() {
  HostClocks now{.time = adapter::read(CLOCK_MONOTONIC)};
  for (size_t clock = 1; clock < kCount; ++clock) {
    int64_t tightest = INT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const int64_t before = adapter::read(CLOCK_MONOTONIC);
      const int64_t other = adapter::read(kClocks[clock]);
      const int64_t width = adapter::read(CLOCK_MONOTONIC) - before;
      if (width < tightest) now.offsets[clock] = before + (width / 2) - other;
      tightest = std::min(tightest, width);
    }
  }
  return now;
}

void DeviceClock::learn(int64_t queued, int64_t call_began, int64_t call_returned,
                        const HostClocks& now) {
  const int64_t doubt = kRounding + most_slew_in(now.time - call_began);
  for (size_t clock = 0; clock < HostClocks::kCount; ++clock) {
    const int64_t time = queued + now.offsets[clock];
    if (time < call_began - doubt || time > call_returned + doubt) ruled_out_.set(clock);
  }
  const int64_t offset = call_began - queued;
  const int64_t wander = least_ ? most_drift_in(call_began - least_->time) : 0;
  // The second test is for a clock that has jumped, as one does when a device is reset.
  if (!least_ || offset >= least_->offset - wander ||
      call_returned - queued + kRounding < least_->offset - wander) {
    least_ = {offset, call_began};
  } else if (call_began > least_->time && wander > 0) {
    least_ = {least_->offset - wander, call_began};
  }
}

int64_t DeviceClock::to_host(int64_t time, const HostClocks& then, const HostClocks& now) const {
  if (ruled_out_.all()) return time + least_->offset;
  int64_t earliest = INT64_MAX;
  for (size_t clock = 0; clock < HostClocks::kCount; ++clock) {
    if (ruled_out_[clock]) continue;
    const int64_t about = time + now.offsets[clock];
    const int64_t moved = now.offsets[clock] - then.offsets[clock];
    const double age = static_cast<double>(now.time - about) /
                       static_cast<double>(std::max<int64_t>(now.time - then.time, 1));
    // Less than this is the jitter of the readings.
    const bool has_moved = std::abs(moved) > 100;
    earliest =
        std::min(earliest, about - (has_moved ? static_cast<int64_t>(static_cast<double>(moved) *
                                                                     std::clamp(age, 0.0, 1.0))
                                              : 0));
  }
  // Of several that are close together the earliest may be wrong, and then too early for its call.
  return ruled_out_.count() < HostClocks::kCount - 1
             ? std::max(earliest, time + least_->offset - kRounding)
             : earliest;
}

}  // namespace weft::adapter
