#include "analysis/distribution.hpp"

#include <cmath>
#include <utility>

#include "trace/clock_map.hpp"

namespace weft::analysis {
namespace {

// Parts report their values to the shared count in batches, so that they seldom touch it.
constexpr uint32_t kReportEvery = 256;

}  // namespace

void Distribution::keep(Nanos duration, std::atomic<uint32_t>& kept) {
  if (is_histogram_) {
    count_in(bucket_of(duration), 1);
    return;
  }
  values_.push_back(duration);
  if (values_.size() % kReportEvery != 0) return;
  if (kept.fetch_add(kReportEvery) + kReportEvery > kExactValues) become_histogram();
}

void Distribution::count_in(size_t bucket, uint64_t count) {
  if (bucket >= values_.size()) values_.resize(bucket + 1);
  values_[bucket] += count;
}

void Distribution::become_histogram() {
  if (std::exchange(is_histogram_, true)) return;
  for (const uint64_t value : std::exchange(values_, {})) count_in(bucket_of(value), 1);
}

void Distribution::merge(Distribution&& other) {
  if (count_ == 0) std::swap(*this, other);
  if (other.count_ == 0) return;
  const auto shift = static_cast<double>(other.first_ - first_);
  squares_ +=
      other.squares_ + shift * (2 * other.deviations() + shift * static_cast<double>(other.count_));
  count_ += other.count_;
  add_to(total_, other.total_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  if (count_ <= kExactValues && !is_histogram_ && !other.is_histogram_) {
    values_.insert(values_.end(), other.values_.begin(), other.values_.end());
    values_.push_back(other.first_);
    return;
  }
  become_histogram();
  other.become_histogram();
  count_in(bucket_of(other.first_), 1);
  for (size_t bucket = other.values_.size(); bucket-- > 0;) count_in(bucket, other.values_[bucket]);
}

void Distribution::seal() {
  if (count_ > kExactValues || is_histogram_) {
    become_histogram();
    count_in(bucket_of(first_), 1);
  } else if (count_ > 1) {
    values_.push_back(first_);
    std::ranges::sort(values_);
  }
}

trace::StoredDurations Distribution::store() && {
  trace::StoredDurations stored{count_, total_, min(),
                                max_,   first_, std::bit_cast<uint64_t>(squares_)};
  if (count_ <= kExactStoredValues && !is_histogram_) {
    stored.values = std::move(values_);
    return stored;
  }
  become_histogram();
  for (size_t bucket = 0, last = 0; bucket < values_.size(); ++bucket) {
    if (values_[bucket] == 0) continue;
    stored.buckets.insert(stored.buckets.end(),
                          {bucket - std::exchange(last, bucket), values_[bucket]});
  }
  return stored;
}

std::optional<Distribution> Distribution::restore(const trace::StoredDurations& stored) {
  constexpr uint64_t kMostValues = uint64_t{1} << 48;
  constexpr Nanos kLongest = 2 * trace::kTimeLimit;
  Distribution set;
  if (stored.count == 0) return set;
  set.count_ = stored.count;
  set.total_ = stored.total;
  set.min_ = stored.min;
  set.max_ = stored.max;
  set.first_ = stored.first;
  set.squares_ = std::bit_cast<double>(stored.squares);
  set.is_histogram_ = !stored.buckets.empty();
  const auto is_within = [&](uint64_t value) {
    return std::cmp_greater_equal(value, set.min_) && std::cmp_less_equal(value, set.max_);
  };
  if (set.count_ > kMostValues || set.min_ < 0 || set.max_ > kLongest || !is_within(set.first_) ||
      !std::isfinite(set.squares_) || !std::ranges::all_of(stored.values, is_within)) {
    return std::nullopt;
  }

  if (!set.is_histogram_) set.values_ = stored.values;
  uint64_t values = 1 + set.values_.size();
  for (size_t index = 0, bucket = 0; index + 1 < stored.buckets.size(); index += 2) {
    const uint64_t count = stored.buckets[index + 1];
    bucket += stored.buckets[index];
    if (bucket > bucket_of(set.max_) || count > set.count_ - std::min(values, set.count_))
      return std::nullopt;
    set.count_in(bucket, count);
    values += count;
  }
  return values == set.count_ ? std::optional(std::move(set)) : std::nullopt;
}

// The sum of the differences from first_.
double Distribution::deviations() const {
  return static_cast<double>(static_cast<Nanos>(total_ - (first_ * count_)));
}

Nanos Distribution::mean() const {
  return count_ == 0 ? 0 : static_cast<Nanos>((total_ + count_ / 2) / count_);
}

Nanos Distribution::standard_deviation() const {
  if (count_ < 2) return 0;
  const auto count = static_cast<double>(count_);
  const double spread = squares_ - (deviations() * deviations() / count);
  return std::llround(std::sqrt(std::max(spread, 0.0) / (count - 1)));
}

Nanos Distribution::percentile(double fraction) const {
  if (count_ < 2) return first_;
  const double position = fraction * static_cast<double>(count_ - 1);
  const auto below = static_cast<uint64_t>(position);
  const Nanos low = value_at(below);
  const Nanos high = value_at(std::min(below + 1, count_ - 1));
  return low +
         std::llround(static_cast<double>(high - low) * (position - static_cast<double>(below)));
}

Nanos Distribution::value_at(uint64_t rank) const {
  if (!is_histogram_) return static_cast<Nanos>(values_[rank]);
  size_t bucket = 0;
  for (; rank >= values_[bucket]; ++bucket) rank -= values_[bucket];
  const size_t shift = std::max<size_t>(bucket >> 6, 1) - 1;
  const uint64_t middle = ((bucket - (shift << 6)) << shift) + ((uint64_t{1} << shift) / 2);
  return std::clamp(static_cast<Nanos>(middle), min_, max_);
}

}  // namespace weft::analysis
