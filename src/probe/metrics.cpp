// Turns the samples at a range's edges into the attributes of its end.
#include "probe/metrics.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/problem_kinds.hpp"
#include "probe/connection.hpp"
#include "probe/sample.hpp"

namespace weft::probe {
namespace {

using Form = Metric::Form;

static_assert(sizeof(Sample) <= sizeof(Readings));
static_assert(kMetrics.size() <= wire::kMaxValues);

// The shared memory is open to stray writes.
MetricSet wanted_metrics() {
  const wire::Settings* given = settings();
  return given != nullptr ? given->metrics & kAllMetrics : 0;
}

template <class Visit>
void for_each_row(MetricSet metrics, Visit visit) {
  for (; metrics != 0; metrics &= metrics - 1) visit(std::countr_zero(metrics));
}

double percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0
                    : 100 * std::min(static_cast<double>(part) / static_cast<double>(whole), 1.0);
}

// What happened between two samples.
class Interval {
 public:
  Interval(const Readings& begin, MetricSet metrics) : end_(take_sample(metrics, Edge::kEnd)) {
    std::memcpy(&begin_, begin.data(), sizeof begin_);
    if ((metrics & kPerfMetrics) == 0) return;
    for (size_t pair = 0; pair < kPerfPairs.size(); ++pair) scale_counts(pair);
  }

  Lack lack(Reading reading) {
    return begin_.lack(reading) != Lack::kNone ? begin_.lack(reading) : end_.lack(reading);
  }

  uint64_t value(const Metric& metric) {
    if (metric.reading == Reading::kEstimated) return std::bit_cast<uint64_t>(estimated_);
    if (metric.form == Form::kLevel || metric.form == Form::kPlace) return end_[metric.reading];
    const uint64_t change = end_[metric.reading] - begin_[metric.reading];
    if (metric.form == Form::kGrowth) return change;
    const uint64_t rise = std::max<int64_t>(static_cast<int64_t>(change), 0);
    return metric.form == Form::kCount
               ? rise
               : std::bit_cast<uint64_t>(percent(rise, end_.time - begin_.time));
  }

 private:
  // When the CPU has too few counters, the kernel gives them to the pairs in turn.
  void scale_counts(size_t pair) {
    const Sample::PairTimes& first = begin_.pairs[pair];
    const Sample::PairTimes& last = end_.pairs[pair];
    const uint64_t enabled = last.enabled - first.enabled;
    const uint64_t running = last.running - first.running;
    for (const PerfEvent& event : kPerfPairs[pair]) {
      const Reading reading = event.reading;
      if (lack(reading) != Lack::kNone) continue;
      if (first.opening != last.opening) {
        end_.lack(reading) = Lack::kClosed;
      } else if (running == 0 && enabled > 0) {
        end_.lack(reading) = Lack::kCrowdedOut;
      } else if (running < enabled) {
        const __uint128_t counted = end_[reading] - begin_[reading];
        end_[reading] = begin_[reading] + static_cast<uint64_t>(counted * enabled / running);
        estimated_ = std::max(estimated_, percent(enabled - running, enabled));
      }
    }
  }

  Sample begin_;
  Sample end_;
  double estimated_ = 0;
};

constexpr ValueType type_of(const Metric& metric) {
  if (metric.form == Form::kShare) return ValueType::kReal;
  if (metric.form == Form::kGrowth) return ValueType::kSigned;
  return metric.unit == Metric::Unit::kBytes ? ValueType::kBytes : ValueType::kUnsigned;
}

// A metric that is missing is left out, so there is a label for each set that occurs.
struct EndLabel {
  std::atomic<MetricSet> metrics;  // Set last.
  std::array<Key, kMetrics.size()> keys;
  Label label;
};
constinit std::array<EndLabel, 256> end_labels{};
std::atomic<size_t> end_labels_taken = 0;
constinit const Label kUnmeasuredEnd{{.role = Role::kEnd}};

// Null if there is no room for it. Threads that ask at the same moment may each add one.
const Label* label_for(MetricSet metrics) {
  const size_t taken = std::min(end_labels_taken.load(), end_labels.size());
  for (const EndLabel& known : std::span(end_labels).first(taken)) {
    if (known.metrics == metrics) return &known.label;
  }
  const size_t index = end_labels_taken++;
  if (index >= end_labels.size()) return nullptr;
  EndLabel& added = end_labels[index];
  size_t keys = 0;
  for_each_row(metrics, [&](size_t row) {
    added.keys[keys++] = {kMetrics[row].key, type_of(kMetrics[row])};
  });
  added.label.schema = {.role = Role::kEnd, .traits = kMeasured, .keys = {added.keys.data(), keys}};
  added.metrics = metrics;
  return &added.label;
}

[[gnu::cold, gnu::noinline]] void report_lack(MetricSet metrics, Lack lack) {
  std::array<char, 512> detail;
  size_t length = 0;
  const auto append = [&](std::string_view text) {
    length += text.copy(detail.data() + length, detail.size() - length);
  };
  std::string_view last_name;
  for_each_row(metrics, [&](size_t row) {
    if (kMetrics[row].name == last_name) return;
    append(length == 0 ? "" : ", ");
    append(last_name = kMetrics[row].name);
  });
  append(": ");
  append(explain(lack));
  report_problem(problem::kMissingMetrics, 1, {detail.data(), length});
}

// A process names each metric once, along with the others that lack for the same reason.
void report_missing(MetricSet missing, Interval& interval) {
  Connection* self = connection();
  if (self == nullptr || (missing & ~self->missing_metrics) == 0) return;
  missing &= ~self->missing_metrics.fetch_or(missing);
  while (missing != 0) {
    const Lack lack = interval.lack(kMetrics[std::countr_zero(missing)].reading);
    const MetricSet alike =
        metrics_where([&](const Metric& metric) { return interval.lack(metric.reading) == lack; });
    report_lack(missing & alike, lack);
    missing &= ~alike;
  }
}

}  // namespace

void read_metrics(Readings& readings) {
  const KeepErrno keep_errno;
  // Written first, so that a page fault here is not counted as the range's.
  readings.front() = readings.back() = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const Sample sample = take_sample(wanted_metrics(), Edge::kBegin);
  std::memcpy(readings.data(), &sample, sizeof sample);
}

const Label& finish_metrics(Readings& readings) {
  const KeepErrno keep_errno;
  MetricSet metrics = wanted_metrics();
  Interval interval(readings, metrics);

  MetricSet missing = 0;
  for_each_row(metrics, [&](size_t row) {
    if (interval.lack(kMetrics[row].reading) != Lack::kNone) missing |= MetricSet{1} << row;
  });
  if (missing != 0) report_missing(missing, interval);
  metrics &= ~missing;
  if ((metrics & kPerfMetrics) == 0) metrics &= ~kMetricsOf<Reading::kEstimated>;

  uint64_t* value = readings.data();
  for_each_row(metrics, [&](size_t row) { *value++ = interval.value(kMetrics[row]); });
  const Label* label = metrics != 0 ? label_for(metrics) : nullptr;
  return label != nullptr ? *label : kUnmeasuredEnd;
}

}  // namespace weft::probe
