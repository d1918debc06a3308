#include "adapters/cuda/verdicts.hpp"

#include <algorithm>
#include <utility>

namespace weft::cuda {

void Verdicts::note(uint64_t link, Kept kept) {
  const std::scoped_lock lock(mutex_);
  set(link, kept);
}

bool Verdicts::close() {
  const std::scoped_lock lock(mutex_);
  if (last_ == kNothing) return true;
  if (highest_ == 0) return false;
  set(highest_ + 1, kNothing);
  return true;
}

Verdicts::Run Verdicts::run_of(uint64_t link) {
  const std::scoped_lock lock(mutex_);
  const auto next = first_after(link);
  return {next == changes_.begin() ? 0 : std::prev(next)->link,
          next == changes_.end() ? UINT64_MAX : next->link, kept_before(next)};
}

Verdicts::Position Verdicts::first_after(uint64_t link) {
  return link >= highest_ ? changes_.end()
                          : std::ranges::upper_bound(changes_, link, {}, &Change::link);
}

Kept Verdicts::kept_before(const Position& position) {
  return position == changes_.begin() ? first_ : std::prev(position)->kept;
}

void Verdicts::set(uint64_t link, Kept kept) {
  highest_ = std::max(highest_, link);
  if (link == highest_ && std::exchange(last_, kept) == kept) return;
  auto next = first_after(link);
  const Kept before = kept_before(next);
  if (before == kept) return;

  // Later calls that came first keep what they have.
  if (link < highest_ && (next == changes_.end() || next->link > link + 1)) {
    next = changes_.insert(next, {link + 1, before});
  }
  if (next != changes_.begin() && std::prev(next)->link == link) {
    std::prev(next)->kept = kept;
  } else {
    changes_.insert(next, {link, kept});
  }
  for (; changes_.size() > kMaxChanges; changes_.pop_front()) first_ = changes_.front().kept;
}

}  // namespace weft::cuda
