// Metrics, counters and pauses.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <map>
#include <random>

#include "analysis/counters.hpp"
#include "analysis/device_use.hpp"
#include "analysis/pauses.hpp"
#include "analysis/range_metrics.hpp"
#include "base/error.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using trace::Nanos;

uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }

std::vector<std::string_view> keys_of(std::string_view list) {
  std::vector<std::string_view> keys;
  for (size_t row = 0; row < kMetrics.size(); ++row) {
    if (has(parse_metrics(list), row)) keys.push_back(kMetrics[row].key);
  }
  return keys;
}

// The keys, then each row.
std::vector<std::string> lines_of(const analysis::Table& table) {
  std::vector<std::string> lines(table.rows + 1);
  const auto text_of = []<class T>(const T& cell) -> std::string {
    if constexpr (std::is_same_v<T, analysis::Name>) return std::string(cell.text);
    if constexpr (std::is_arithmetic_v<T>) return fmt::to_string(cell);
    return "-";
  };
  for (const analysis::Column& column : table.columns) {
    const std::string_view gap = lines[0].empty() ? "" : " ";
    lines[0].append(gap).append(column.key);
    for (size_t row = 0; row < table.rows; ++row) {
      lines[row + 1].append(gap).append(std::visit(text_of, column.cell(row)));
    }
  }
  return lines;
}

TEST(MetricList, TakesAnyCaseBetweenCommasOrSpaces) {
  EXPECT_THAT(keys_of(" RSS,,Thread-CPU\tcore, rss"),
              ElementsAre("thread_cpu_ns", "rss_bytes", "rss_growth_bytes", "core"));
  EXPECT_THAT(keys_of("cycles"), ElementsAre("cycles", "estimated_percent"));
  EXPECT_EQ(keys_of("All").size(), kMetrics.size());
  EXPECT_EQ(parse_metrics(""), 0);
  EXPECT_THAT([] { parse_metrics("rss,Heap"); },
              ThrowsMessage<Error>(HasSubstr("'Heap'; choose from thread_cpu, process_cpu,")));
}

TEST(MetricList, AnyBytesAreTakenOrRefusedInOneLine) {
  const std::array<std::string_view, 8> pieces = {"rss", "ALL",  ",",    " ",
                                                  "\n",  "\xff", "\x1b", {"\0", 1}};
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string list;
    for (size_t n = random() % 6; n > 0; --n) list += pieces[random() % pieces.size()];
    try {
      EXPECT_THAT(parse_metrics(list), testing::AnyOf(0, parse_metrics("rss"), kAllMetrics));
    } catch (const Error& error) {
      const std::string_view message = error.what();
      EXPECT_TRUE(message.ends_with("or all") &&
                  message.find_first_of("\n\x1b\xff") == std::string_view::npos)
          << message;
    }
  }
}

TEST(RangeMetrics, EachAddsUpInItsOwnWay) {
  TraceBuilder builder;
  trace::Schema schema{.role = Role::kEnd,
                       .traits = kMeasured,
                       .keys = {builder.key("cpu_percent", ValueType::kReal),
                                builder.key("rss_bytes", ValueType::kBytes),
                                builder.key("rss_growth_bytes", ValueType::kSigned),
                                builder.key("core", ValueType::kUnsigned),
                                builder.key("payload", ValueType::kUnsigned)}};
  const auto end = builder.label(schema, "");
  schema.keys.push_back(builder.key("cycles", ValueType::kUnsigned));
  const auto end_with_cycles = builder.label(schema, "");

  TestLane& lane = builder.lane(builder.main_thread(1)).begin("outer", 0);
  lane.begin("inner", 10).add(end_with_cycles, 20, {{bits(100), 500, 30, 0, 9, 77}}).end_block();
  lane.begin("inner", 20).add(end, 50, {{bits(20), 900, 0 - uint64_t{50}, 1, 9}});
  lane.range("unmeasured", 60, 70).begin("abandoned", 70).abandon(80);
  lane.add(end, 200, {{bits(50), 700, 5, 3, 9}}).begin("open", 300);
  TestLane& other = builder.lane(builder.main_thread(2));
  other.begin("inner", 0).add(end, 5, {{bits(0), 100, 1, 2, 9}});
  other.begin("inner", 5).add(end, 10, {{bits(0), 100, 1, 7, 9}});

  const trace::Trace trace = builder.finish();
  for (const size_t workers : {1, 3}) {
    const analysis::RangeMetrics metrics = analysis::compute_range_metrics(trace, workers);
    EXPECT_THAT(
        lines_of(range_metrics_table(metrics)),
        ElementsAre("category name count total_ns cpu_percent rss_bytes rss_growth_bytes core "
                    "cycles incomplete",
                    "test outer 1 200 50 700 5 3 - 0", "test inner 4 50 32 900 -18 0-2,7 77 3"));
  }
}

TEST(Counters, WeighEachFiniteValueByTheRecordedTimeThatItHeld) {
  TraceBuilder builder;
  const auto process = builder.add(trace::Process{.pid = 1, .name = "a", .end = 200});
  const auto depth = builder.counter("depth");
  builder.lane(builder.thread(process, 1))
      .add(depth, 0, {{bits(10)}})
      .add(depth, 40, {{bits(NAN)}})
      .add(builder.counter("depth", "io"), 50, {{bits(-HUGE_VAL)}})
      .mark("depth", 60);
  builder.lane(builder.thread(process, 2)).add(depth, 10, {{bits(-2)}}).add(depth, 90, {{bits(4)}});
  builder.named_track(process.id, "recording").add(builder.pause(), 100, 170);
  const auto other = builder.add(trace::Process{.pid = 2, .name = "b", .rank = 5, .end = 200});
  builder.lane(builder.thread(other, 3))
      .add(builder.counter("huge"), 0, {{bits(1e308)}})
      .add(depth, 200, {{bits(6)}});

  const trace::Trace trace = builder.finish(300);
  const auto rows = analysis::compute_counters(trace, 2);
  EXPECT_THAT(
      lines_of(counters_table(rows)),
      ElementsAre("category name pid process rank samples first last min max mean not_finite",
                  "io depth 1 a - 1 -inf -inf nan nan nan 1",
                  "user depth 1 a - 4 10 4 -2 10 2.5 1",  // (10 * 10 - 2 * 30 + 4 * 40) / 80
                  "user depth 2 b 5 1 6 6 6 6 6 0",
                  "user huge 2 b 5 1 1e+308 1e+308 1e+308 1e+308 1e+308 0"));
}

// Processes that come, go, pause and share a device, and the state of each nanosecond.
struct RandomPauses {
  static constexpr Nanos kEnd = 200;
  struct Moment {
    bool is_recorded = false;
    bool is_paused = false;
    bool is_busy = false;
  };

  RandomPauses(TraceBuilder& builder, uint32_t seed) : random(seed) {
    const auto device = builder.add(trace::Device{});
    for (uint32_t pid = 1; pid <= 1 + (seed % 3); ++pid) {
      const Nanos start = below(100);
      const Nanos end = start + 20 + below(70);
      const auto process = builder.add(trace::Process{.pid = pid, .start = start, .end = end});
      builder.named_track(process.id, "recording").span("the program's own", start, end);
      add_pauses(builder, process);
      TestSpans& queue = builder.queue(process.id, device, 1);
      for (int i = 0; i < 4; ++i) {
        const Nanos launch = start + below(end - start);
        const Nanos done = launch + 1 + below(8);
        queue.span("kernel", launch, done);
        for (Nanos time = launch; time < done; ++time) moments[time].is_busy = true;
      }
    }
  }

  void add_pauses(TraceBuilder& builder, const trace::Process& process) {
    TestSpans& pauses = builder.named_track(process.id, "recording");
    bool is_paused = below(2) == 0;
    for (Nanos time = process.start; time < *process.end; is_paused = !is_paused) {
      const Nanos until = time + below(30);  // The last may outlast the process.
      if (is_paused) pauses.add(builder.pause(), time, until);
      for (; time < std::min(until, *process.end); ++time) {
        (is_paused ? moments[time].is_paused : moments[time].is_recorded) = true;
      }
    }
  }

  Nanos below(Nanos limit) { return static_cast<Nanos>(random() % limit); }

  std::mt19937 random;
  std::array<Moment, kEnd> moments;
};

TEST(Pauses, CountNeitherAsRecordedNorAsADevicesIdleTime) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    TraceBuilder builder;
    const RandomPauses model(builder, seed);
    analysis::RecordedTime expected;
    bool is_in_stretch = false;
    Nanos span = 0;
    Nanos gap = 0;
    for (const RandomPauses::Moment& moment : model.moments) {
      const bool is_hidden = moment.is_paused && !moment.is_recorded;
      expected.has_pauses |= is_hidden;
      expected.time += static_cast<Nanos>(moment.is_recorded);
      expected.stretches += static_cast<uint64_t>(moment.is_recorded && !is_in_stretch);
      is_in_stretch = moment.is_recorded || (is_in_stretch && !is_hidden);
      if (moment.is_busy) span += 1 + std::exchange(gap, 0);
      if (!moment.is_busy && !is_hidden && span > 0) ++gap;
    }

    const trace::Trace trace = builder.finish(RandomPauses::kEnd);
    const analysis::RecordedTime found = analysis::compute_recorded_time(trace);
    EXPECT_EQ(std::tie(found.has_pauses, found.time, found.stretches),
              std::tie(expected.has_pauses, expected.time, expected.stretches))
        << seed;
    EXPECT_EQ(analysis::compute_device_use(trace, 1).at(0).span, span) << seed;
  }
}

}  // namespace
}  // namespace weft::test
