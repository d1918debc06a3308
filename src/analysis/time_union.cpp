#include "analysis/time_union.hpp"

#include <algorithm>

#include "analysis/distribution.hpp"
#include "trace/clock_map.hpp"

namespace weft::analysis {
namespace {

constexpr size_t kMostListed = 32768;

}  // namespace

void TimeUnion::resume(const trace::BusyTime& stored) {
  add_to(length_, stored.settled);
  Nanos time = stored.start;
  const auto after = [&time](Nanos length) {
    return time += std::clamp<Nanos>(length, 0, trace::kTimeLimit - time);
  };
  for (size_t index = 0; index + 1 < stored.lengths.size(); index += 2) {
    resumed_.push_back({after(stored.lengths[index]), after(stored.lengths[index + 1])});
  }
  std::ranges::sort(resumed_, std::greater(), &Interval::start);
}

Nanos TimeUnion::length() {
  take_resumed(INT64_MAX);
  return length_;
}

trace::BusyTime TimeUnion::store() {
  trace::BusyTime stored{.settled = length()};
  Nanos time = stored.start = listed_.empty() ? 0 : listed_.front().start;
  for (const auto& [start, end] : listed_) {
    stored.lengths.insert(stored.lengths.end(), {start - std::exchange(time, end), end - start});
    add_to(stored.settled, start - end);
  }
  return stored;
}

void TimeUnion::take_resumed(Nanos until) {
  for (; !resumed_.empty() && resumed_.back().start <= until; resumed_.pop_back()) {
    take(resumed_.back());
  }
}

void TimeUnion::take(Interval interval) {
  if (interval.end <= end_) return;
  interval.start = std::max(interval.start, end_);
  end_ = interval.end;
  add_to(length_, interval.end - interval.start);
  if (!lists_from_ || interval.end <= *lists_from_) return;
  if (!listed_.empty() && listed_.back().end == interval.start) {
    listed_.back().end = interval.end;
  } else {
    if (listed_.size() == kMostListed) listed_.pop_front();
    listed_.push_back(interval);
  }
}

}  // namespace weft::analysis
