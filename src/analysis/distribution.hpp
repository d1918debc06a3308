#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "trace/history.hpp"

namespace weft::analysis {

using trace::Nanos;

// Adds without overflow being an error: a damaged trace may give wrong sums, but not a crash.
inline void add_to(Nanos& sum, Nanos more) {
  sum = static_cast<Nanos>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(more));
}

// A set of durations, in bounded memory. Percentiles are exact up to kExactValues, and within 1%
// beyond. The result doesn't depend on how the set was split and merged. Storing it takes the limit
// down to kExactStoredValues.
class Distribution {
 public:
  static constexpr uint64_t kExactValues = 10'000;
  static constexpr uint64_t kExactStoredValues = 100;

  // `kept` is shared by all parts of one set. It keeps their exact values within one limit.
  void add(Nanos duration, std::atomic<uint32_t>& kept) {
    add_to(total_, duration);
    min_ = std::min(min_, duration);
    max_ = std::max(max_, duration);
    if (count_++ == 0) [[unlikely]] {
      first_ = duration;
      return;
    }
    const auto deviation = static_cast<double>(duration - first_);
    squares_ += deviation * deviation;
    if (const size_t bucket = bucket_of(duration); is_histogram_ && bucket < values_.size()) {
      ++values_[bucket];
    } else {
      keep(duration, kept);
    }
  }
  void merge(Distribution&& other);
  // Call once, after the last add or merge and before any percentile.
  void seal();

  // In place of seal().
  trace::StoredDurations store() &&;
  // Returns nothing if the numbers don't fit together.
  static std::optional<Distribution> restore(const trace::StoredDurations& stored);

  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] Nanos total() const { return total_; }
  [[nodiscard]] Nanos min() const { return count_ > 0 ? min_ : 0; }
  [[nodiscard]] Nanos max() const { return max_; }
  [[nodiscard]] Nanos mean() const;
  [[nodiscard]] Nanos standard_deviation() const;  // of a sample: over n - 1
  // Interpolated between the two nearest values.
  [[nodiscard]] Nanos percentile(double fraction) const;

 private:
  // 64 buckets for each doubling.
  static size_t bucket_of(uint64_t value) {
    const int shift = static_cast<int>(std::bit_width(value | 64)) - 7;
    return (static_cast<size_t>(shift) << 6) + (value >> shift);
  }
  void keep(Nanos duration, std::atomic<uint32_t>& kept);
  void count_in(size_t bucket, uint64_t count);
  void become_histogram();
  [[nodiscard]] double deviations() const;
  [[nodiscard]] Nanos value_at(uint64_t rank) const;

  uint64_t count_ = 0;
  Nanos total_ = 0;
  Nanos min_ = INT64_MAX;
  Nanos max_ = 0;
  Nanos first_ = 0;
  double squares_ = 0;  // Of differences from first_, which keeps them precise.
  // The durations, or the count in each bucket. first_ joins them only in seal(), which spares
  // a set of one its allocation.
  std::vector<uint64_t> values_;
  bool is_histogram_ = false;
};

}  // namespace weft::analysis
