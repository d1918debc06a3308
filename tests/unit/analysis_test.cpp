#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "analysis/summary.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using analysis::Distribution;
using trace::Nanos;

const analysis::Totals& totals_of(const analysis::Stats& stats, std::string_view name) {
  return std::ranges::find(stats.rows, name, &analysis::StatsRow::name)->totals;
}

Distribution in_three_parts(const std::vector<Nanos>& values) {
  std::atomic<uint32_t> kept = 0;
  std::array<Distribution, 3> parts;
  for (size_t i = 0; i < values.size(); ++i) parts[i % 7 % 3].add(values[i], kept);
  Distribution whole;
  for (Distribution& part : parts) whole.merge(std::move(part));
  whole.seal();
  return whole;
}

TEST(Distribution, PercentilesAreExactUpToTheLimitAndCloseBeyond) {
  std::mt19937_64 random(1);
  for (const size_t count : {1, 101, 9'901, 10'001, 200'001}) {
    std::vector<Nanos> values(count);
    for (Nanos& value : values) value = std::llround(std::lognormal_distribution(9.0, 3.0)(random));
    const Distribution whole = in_three_parts(values);
    std::ranges::sort(values);
    const double tolerance = count <= Distribution::kExactValues ? 0 : 0.01;
    for (const size_t percent : {50, 99}) {
      const auto exact = static_cast<double>(values[(count - 1) * percent / 100]);
      EXPECT_NEAR(whole.percentile(static_cast<double>(percent) / 100), exact, tolerance * exact);
    }
    EXPECT_EQ(whole.total(), std::reduce(values.begin(), values.end()));
    EXPECT_EQ(std::pair(whole.min(), whole.max()), std::pair(values.front(), values.back()));
  }
}

TEST(Distribution, ASmallSpreadAroundALargeMeanKeepsItsPrecision) {
  std::vector<Nanos> values;
  for (const Nanos offset : {200, 400, 400, 400, 500, 500, 700, 900}) {
    values.push_back(1'000'000'000'000 + offset);
  }
  const Distribution whole = in_three_parts(values);
  EXPECT_EQ(whole.standard_deviation(), 214);
  EXPECT_EQ(whole.percentile(0.5), 1'000'000'000'450);
}

// Writes random ranges to the lanes of one thread, and works out their statistics the plain way:
// each step in time goes to the open range that began last.
struct RandomThread {
  struct Expected {
    uint64_t count = 0;
    Nanos total = 0;
    Nanos self = 0;
    uint64_t unfinished = 0;
  };
  struct Open {
    size_t lane;
    std::string name;
    Nanos start;
    Nanos self = 0;
  };

  static void write(TraceBuilder& builder, size_t lane_count, std::mt19937& random,
                    std::map<std::string, Expected>& expected) {
    const trace::Thread thread = builder.main_thread();
    std::vector<TestLane*> lanes(lane_count);
    for (TestLane*& lane : lanes) lane = &builder.lane(thread);
    std::vector<Open> open;
    Nanos now = 0;
    for (int step = 0; step < 20'000; ++step) {
      const auto elapsed = static_cast<Nanos>(1 + random() % 50'000);
      now += elapsed;
      if (!open.empty()) open.back().self += elapsed;
      const size_t lane = random() % lane_count;
      const auto top = std::ranges::find(open.rbegin(), open.rend(), lane, &Open::lane);
      if (top == open.rend() || random() % 100 < 50) {
        open.push_back({lane, "range " + std::to_string(random() % 9), now});
        lanes[lane]->begin(open.back().name, now);
        continue;
      }
      Expected& row = expected[top->name];
      if (random() % 20 == 0) {
        lanes[lane]->abandon(now);
        ++row.unfinished;
        const auto parent = std::ranges::find(std::next(top), open.rend(), lane, &Open::lane);
        if (parent != open.rend()) parent->self += top->self;
      } else {
        lanes[lane]->end(now);
        row = {row.count + 1, row.total + now - top->start, row.self + top->self, row.unfinished};
      }
      open.erase(std::next(top).base());
      if (random() % 100 == 0) lanes[lane]->end_block();
    }
    for (const Open& range : open) ++expected[range.name].unfinished;
  }
};

TEST(Stats, EqualAPlainWalkHoweverTheWorkIsSplit) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    std::mt19937 random(seed);
    TraceBuilder builder;
    std::map<std::string, RandomThread::Expected> expected;
    for (const size_t lanes : {1, 1, 3}) RandomThread::write(builder, lanes, random, expected);
    const trace::Trace trace = builder.finish();
    for (const size_t workers : {1, 5}) {
      const analysis::Stats stats = analysis::compute_stats(trace, workers);
      for (const auto& [name, row] : expected) {
        const analysis::Totals& got = totals_of(stats, name);
        EXPECT_EQ(
            std::tuple(got.durations.count(), got.durations.total(), got.self, got.unfinished),
            std::tuple(row.count, row.total, row.self, row.unfinished))
            << name << " with seed " << seed << " and " << workers << " workers";
      }
    }
  }
}

TEST(Summary, LinksWorkToRangesAndCountsOverlapOnce) {
  TraceBuilder builder;
  const trace::Thread thread = builder.main_thread();
  builder.lane(thread).begin("step", 0).range("forward", 5, 30).end(100);
  const trace::Label launch = builder.call("launch");
  builder.lane(thread).add(launch, 10, {{1}}).end(20).add(launch, 50, {{2}}).end(60);
  const trace::Device device = builder.add(trace::Device{.name = "GPU"});
  builder.queue(thread.process, device, 1)
      .add(builder.kernel("gemm"), 15, 45, {{1}})
      .add(builder.kernel("early"), 47, 70, {{2}});
  builder.queue(thread.process, device, 2)
      .add(builder.kernel("reduce", kCommunication), 40, 44, {{1}})
      .add(builder.kernel("orphan"), 90, 95, {{9}});
  const trace::Trace trace = builder.finish();

  const analysis::Summary summary(trace, 3, 1);
  EXPECT_EQ(totals_of(summary.stats, "forward").launched, 34);
  EXPECT_EQ(totals_of(summary.stats, "step").launched, 57);
  EXPECT_EQ(totals_of(summary.stats, "step").self, 65);
  const analysis::DeviceUse& use = summary.devices.at(0);
  EXPECT_EQ(std::tuple(use.span, use.busy, use.communicating), std::tuple(80, 58, 4));
  EXPECT_EQ(summary.overview.without_launch, 1);
  EXPECT_EQ(summary.overview.launches.started_before_launch, 1);
  EXPECT_EQ(summary.overview.launches.most_early, 3);
  EXPECT_EQ(summary.sections[0].rows.at(0)->name, "gemm");
  EXPECT_EQ(summary.sections[0].left_out, 1);
}

}  // namespace
}  // namespace weft::test
