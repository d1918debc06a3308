#include "trace/clock_map.hpp"

#include <algorithm>

namespace weft::trace {
namespace {

constexpr int kRateBits = 40;
__extension__ using Wide = __int128;

Nanos bounded(Wide time) {
  return static_cast<Nanos>(std::clamp<Wide>(time, -kTimeLimit, kTimeLimit));
}

}  // namespace

Nanos ClockMap::Piece::at(Ticks when) const {
  return bounded(time + (Wide{static_cast<int64_t>(when - ticks)} * rate >> kRateBits));
}

void ClockMap::add(const Anchor& anchor) {
  Piece piece{anchor.ticks, bounded(anchor.time), int64_t{1} << kRateBits};
  if (!pieces_.empty()) {
    Piece& last = pieces_.back();
    if (piece.ticks <= last.ticks || piece.time < last.time) return;
    piece.rate = last.rate =
        bounded((Wide{piece.time - last.time} << kRateBits) / (piece.ticks - last.ticks));
  }
  pieces_.push_back(piece);
  error_ = std::max(error_, anchor.error);
}

void ClockMap::shift(Nanos by) {
  for (Piece& piece : pieces_) piece.time = bounded(Wide{piece.time} + by);
}

size_t ClockMap::piece_of(Ticks ticks) const {
  const auto after = std::ranges::upper_bound(pieces_, ticks, {}, &Piece::ticks);
  return after == pieces_.begin() ? 0 : after - pieces_.begin() - 1;
}

Nanos ClockMap::to_nanos(Ticks ticks) const { return pieces_[piece_of(ticks)].at(ticks); }

void ClockMap::to_nanos(std::span<const Ticks> ticks, std::span<Nanos> into) const {
  for (size_t row = 0; row < ticks.size();) {
    const size_t index = piece_of(ticks[row]);
    const Piece piece = pieces_[index];
    // Within this reach the result is known to be in bounds, so the loop needs no check.
    Ticks reach = Ticks{1} << 36;
    if (index + 1 < pieces_.size()) reach = std::min(reach, pieces_[index + 1].ticks - piece.ticks);
    if (piece.time > kTimeLimit / 2) reach = 0;

    into[row] = piece.at(ticks[row]);
    for (++row; row < ticks.size() && ticks[row] - piece.ticks < reach; ++row) {
      const auto elapsed = static_cast<int64_t>(ticks[row] - piece.ticks);
      into[row] = piece.time + static_cast<Nanos>(Wide{elapsed} * piece.rate >> kRateBits);
    }
  }
}

}  // namespace weft::trace
