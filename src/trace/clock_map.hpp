#pragma once

#include <span>
#include <vector>

#include "trace/model.hpp"

namespace weft::trace {

// Maps one clock's ticks onto the time line: along straight lines between its anchors, and past
// the first and the last at the nearest rate. Later ticks never map to an earlier time.
class ClockMap {
 public:
  // Anchors come in order of time. One that is not after the last is ignored.
  void add(const Anchor& anchor);
  void shift(Nanos by);

  [[nodiscard]] Nanos to_nanos(Ticks ticks) const;
  // Fastest when the ticks are in order.
  void to_nanos(std::span<const Ticks> ticks, std::span<Nanos> into) const;

  // The largest uncertainty of any anchor.
  [[nodiscard]] Nanos error() const { return error_; }

 private:
  struct Piece {
    Ticks ticks;
    Nanos time;
    int64_t rate;  // nanoseconds per tick, in units of 2^-kRateBits

    [[nodiscard]] Nanos at(Ticks when) const;
  };
  [[nodiscard]] size_t piece_of(Ticks ticks) const;

  std::vector<Piece> pieces_;
  Nanos error_ = 0;
};

// No time in a trace is further than this from its start, so that differences can't overflow.
inline constexpr Nanos kTimeLimit = Nanos{1} << 61;

}  // namespace weft::trace
