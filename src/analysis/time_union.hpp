#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "trace/history.hpp"

namespace weft::analysis {

// The length of a union of intervals that come in order of their starts.
class TimeUnion {
 public:
  using Nanos = trace::Nanos;

  // One that is to be stored lists its intervals from the time on at which later ones may start.
  explicit TimeUnion(std::optional<Nanos> lists_from) : lists_from_(lists_from) {}

  // Before the first add().
  void resume(const trace::BusyTime& stored);
  void add(Nanos start, Nanos end) {
    if (!resumed_.empty()) take_resumed(start);
    take({start, end});
  }

  // After the last add().
  Nanos length();
  trace::BusyTime store();

 private:
  struct Interval {
    Nanos start;
    Nanos end;
  };
  void take_resumed(Nanos until);
  void take(Interval interval);

  std::optional<Nanos> lists_from_;
  std::vector<Interval> resumed_;  // The earliest last.
  std::deque<Interval> listed_;
  Nanos length_ = 0;
  Nanos end_ = INT64_MIN;
};

}  // namespace weft::analysis
