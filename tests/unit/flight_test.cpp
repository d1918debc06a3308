// Recordings in segments, whose oldest are folded and deleted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "analysis/fold_history.hpp"
#include "analysis/summary.hpp"
#include "base/problem_kinds.hpp"
#include "random_server.hpp"
#include "raw_blocks.hpp"
#include "read_back.hpp"
#include "trace/recording_files.hpp"
#include "trace/snapshot.hpp"
#include "trace/verify.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

class Flight : public TraceBuilder {
 public:
  Flight() : TraceBuilder({}, recording(), trace::Segments::kMany) {
    trace::start_history(stem(), writer().recording_id(), recording());
  }

  static trace::Recording recording() { return {.host = "host", .start_unix_ns = 1}; }
  const fs::path& stem() { return writer().stem(); }
  uint32_t segment() { return writer().extent().segment; }
  uint64_t evict(uint32_t first_kept) {
    writer().flush();
    return trace::evict(stem(), writer().recording_id(), first_kept, segment(),
                        analysis::fold_history);
  }
};

// Has the server run, with a call at each moment where a segment may start or be evicted.
trace::Trace serve(TraceBuilder& builder, unsigned seed, int rounds,
                   const std::function<void(trace::Nanos)>& may_start = {},
                   const std::function<void()>& may_evict = {}) {
  RandomServer server(builder, seed, seed % 2 == 0);
  for (int round = 0; round < rounds; ++round) {
    server.run(150);
    const trace::Nanos time = server.anchor();
    if (may_start) may_start(time);
    server.run(30);
    server.flush();
    server.anchor();
    if (may_evict) may_evict();
  }
  return builder.finish(server.anchor());
}

// All that must not depend on eviction, but for the percentiles.
std::map<std::string, std::string> figures_of(const trace::Trace& trace, size_t workers = 1) {
  const analysis::Summary summary(trace, 10, workers);
  std::map<std::string, std::string> figures;
  const auto add = [&](const std::string& name, auto... values) {
    ((figures[name] += fmt::format("{} ", values)), ...);
  };
  for (const analysis::StatsRow* row : analysis::by_total_time(summary.stats)) {
    const auto& [durations, self, launched, unfinished, failed, on_device] = row->totals;
    add(std::string(row->name), durations.count(), durations.total(), durations.min(),
        durations.max(), self, launched, unfinished, failed, on_device);
  }
  const analysis::Overview& all = summary.overview;
  add("overview", all.complete, all.processes, all.threads, all.events + all.evicted_events,
      all.lost_events, all.unfinished_ranges, all.launches.operations, trace.duration);
  for (const auto& [kind, count, detail] : all.problems) add(kind, count, detail);
  for (const auto& stuck : summary.never_completed) add(stuck.what, stuck.count);
  for (const analysis::DeviceUse& use : summary.devices) {
    add("device", use.operations, use.span, use.busy, use.copying);
  }
  for (const analysis::MetricsRow& row : summary.metrics.rows) {
    add(std::string(row.name), row.count, row.total, row.totals.at(0).number);
  }
  add("pauses", summary.recorded.has_pauses);
  if (summary.recorded.has_pauses) add("pauses", summary.recorded.time, summary.recorded.stretches);
  return figures;
}

void expect_close_spreads(const trace::Trace& trace, const trace::Trace& whole) {
  const analysis::Stats stats = analysis::compute_stats(trace, 1);
  const analysis::Stats expected = analysis::compute_stats(whole, 1);
  for (const analysis::StatsRow* row : analysis::by_total_time(expected)) {
    const auto& exact = row->totals.durations;
    const auto& got =
        std::ranges::find(stats.rows, row->name, &analysis::StatsRow::name)->totals.durations;
    EXPECT_NEAR(got.standard_deviation(), exact.standard_deviation(), 1) << row->name;
    for (const double fraction : {0.5, 0.99}) {
      const auto value = static_cast<double>(exact.percentile(fraction));
      EXPECT_NEAR(got.percentile(fraction), value, value / 100) << row->name;
    }
  }
}

// Those that are not over by the given time. One that began in a deleted segment has no attributes.
std::vector<Interval> intervals_after(const trace::Trace& trace, trace::Nanos time) {
  std::vector<Interval> intervals = read_intervals(trace);
  std::erase_if(intervals, [=](const Interval& interval) { return interval.end <= time; });
  for (Interval& interval : intervals) {
    interval.track = {};
    if (interval.start <= time) interval.attributes.clear();
  }
  std::ranges::sort(intervals);
  return intervals;
}

TEST(Eviction, ChangesNoStatistic) {
  for (const unsigned seed : {0, 1, 2, 3, 4, 5, 7, 350}) {
    SCOPED_TRACE(seed);
    TraceBuilder plain;
    const trace::Trace whole = serve(plain, seed, 20);

    Flight flight;
    if (seed % 4 >= 2) flight.writer().limit_segments(1);
    std::mt19937 random(seed);
    uint32_t first_kept = 0;
    const trace::Trace trace = serve(
        flight, seed, 20, [&](trace::Nanos time) { flight.writer().start_segment(time); },
        [&] {
          const uint32_t more = random() % (flight.segment() - first_kept + 1);
          if (more > 0) flight.evict(first_kept += more);
        });

    const trace::History& history = trace.runs.begin()->history;
    ASSERT_GT(history.events, 1000);
    EXPECT_EQ(figures_of(trace), figures_of(whole));
    expect_close_spreads(trace, whole);
    EXPECT_EQ(intervals_after(trace, history.horizon), intervals_after(whole, history.horizon));
    check_runs_of_blocks(trace, 1);
    trace::verify(trace, 1);
    EXPECT_THAT(trace.damage->places, IsEmpty());
  }
}

TEST(Eviction, LeavesALaneThatWorkersCanShare) {
  const auto record = [](TraceBuilder& builder, Flight* flight) {
    std::mt19937 random(1);
    TestLane& lane = builder.lane(builder.main_thread()).begin("outer", 0);
    trace::Ticks now = 0;
    for (int block = 0; block < 40; ++block) {
      lane.begin("block", ++now);
      for (int range = 0; range < 300; ++range) {
        lane.begin("inner", now += random() % 99'999);
        lane.end(now += random() % 99'999);
        if (range == 150) lane.end_block();
        if (range == 150 && block == 2 && flight != nullptr) {
          flight->writer().start_segment(static_cast<trace::Nanos>(now) + 1'000'000);
        }
      }
      lane.end(++now);
    }
    lane.end(++now).end_block();
    if (flight != nullptr) flight->evict(1);
    return figures_of(builder.finish(), 3);
  };
  TraceBuilder plain;
  Flight flight;
  EXPECT_EQ(record(flight, &flight), record(plain, nullptr));
}

TEST(Eviction, KeepsTheTimeThatWasPaused) {
  const auto record = [](TraceBuilder& builder, Flight* flight) {
    const trace::ProcessId process = builder.process().id;
    TestSpans& queue = builder.queue(process, builder.add(trace::Device{}), 0);
    TestSpans pauses(builder.writer(), builder.add(trace::Track{.kind = trace::TrackKind::kSpans,
                                                                .process = process,
                                                                .name = "recording"}));
    const trace::Label paused =
        builder.label({.role = Role::kSpan, .traits = kOverhead | kPaused}, "paused");
    for (uint32_t window = 1; window <= 12; ++window) {
      const trace::Ticks start = 1000ULL * window;
      pauses.add(paused, window == 1 ? 0 : start - 900, start).end_block();
      if (window % 3 == 0) queue.span("kernel", start + 50, start + 120).end_block();
      if (flight == nullptr || window > 10) continue;
      flight->writer().start_segment(static_cast<trace::Nanos>(start) + 120);
      if (window > 2) flight->evict(window - 2);
    }
    return figures_of(builder.finish(12'200));
  };
  TraceBuilder plain;
  Flight flight;
  const auto expected = record(plain, nullptr);
  EXPECT_EQ(expected.at("pauses"), "true 1300 12 ");
  EXPECT_EQ(record(flight, &flight), expected);
}

class Segments : public testing::Test {
 protected:
  static constexpr int kRounds = 5;
  trace::Trace open() { return trace::open_trace(flight_.folder()); }
  fs::path path_of(uint32_t segment) { return trace::segment_path(flight_.stem(), segment); }

  Flight flight_;
  trace::Trace whole_ = serve(flight_, 2, kRounds,
                              [this](trace::Nanos time) { flight_.writer().start_segment(time); });
  std::map<std::string, std::string> figures_ = figures_of(whole_);
};

TEST_F(Segments, StandAlone) {
  const auto ranges_asleep = [](const trace::Trace& trace) {
    std::vector<trace::Nanos> starts;
    for (const Interval& interval : read_intervals(trace)) {
      if (interval.name == "asleep") starts.push_back(interval.start);
    }
    return starts;
  };
  const std::vector<trace::Nanos> expected = ranges_asleep(whole_);
  ASSERT_EQ(expected.size(), 70);
  uint64_t events = 0;
  for (uint32_t segment = 0; segment <= kRounds; ++segment) {
    const trace::Trace alone = trace::open_trace(path_of(segment));
    trace::verify(alone, 1);
    EXPECT_THAT(alone.damage->places, IsEmpty());
    EXPECT_EQ(ranges_asleep(alone), expected);
    EXPECT_EQ(alone.runs.begin()->missing_segments, segment);
    events += analysis::compute_overview(alone, 1).events;
  }
  EXPECT_GE(events, analysis::compute_overview(whole_, 1).events);
}

TEST_F(Segments, ThatAKillLeftBehindAreNotCountedTwice) {
  fs::create_hard_link(path_of(1), flight_.folder() / "saved");
  flight_.evict(3);
  fs::rename(flight_.folder() / "saved", path_of(1));
  write_file(trace::draft_path(trace::history_path(flight_.stem())), "half");
  EXPECT_EQ(figures_of(open()), figures_);
}

TEST_F(Segments, ThatASpoolHadYetToRenameAreRead) {
  flight_.evict(kRounds - 1);
  for (const uint32_t segment : {kRounds - 1, kRounds}) {
    fs::rename(path_of(segment), trace::draft_path(path_of(segment)));
  }
  EXPECT_EQ(figures_of(open()), figures_);
}

TEST_F(Segments, ThatAreMissingOrCutShortAreNamed) {
  fs::resize_file(path_of(3), fs::file_size(path_of(3)) - 1);
  fs::remove(path_of(1));
  const auto figures = figures_of(open());
  EXPECT_EQ(figures.at(problem::kMissingSegments), "1  ");
  EXPECT_THAT(figures.at(problem::kDamagedBlocks), testing::HasSubstr(".3.wft"));

  flight_.evict(4);
  EXPECT_EQ(figures_of(open()).at(problem::kMissingSegments), "1  ");
  EXPECT_EQ(figures_of(open()).at(problem::kDamagedBlocks), "1 since deleted ");
}

TEST_F(Segments, LiveOnInASnapshot) {
  flight_.evict(2);
  const fs::path snapshot = flight_.folder() / "snapshots" / "1.weft";
  trace::save_snapshot(trace::open_own_recording(flight_.stem(), kRounds), snapshot, "why", 0);
  EXPECT_EQ(fs::hard_link_count(path_of(2)), 2);
  flight_.evict(kRounds);
  const trace::Trace saved = trace::open_trace(snapshot);
  EXPECT_EQ(figures_of(saved), figures_);
  EXPECT_EQ(saved.runs.begin()->history.first_segment, 2);
  EXPECT_EQ(saved.runs.begin()->snapshot.value().reason, "why");
}

TEST_F(Segments, AreReadWhateverTheirHistorySays) {
  flight_.evict(kRounds);
  const fs::path path = trace::history_path(flight_.stem());
  std::vector<RawBlock> blocks = read_blocks(path);
  blocks.pop_back();  // the spare copy
  const std::string intact = blocks.back().payload.bytes;
  std::mt19937 random(1);
  int unnoticed = 0;
  for (int round = 0; round < 100; ++round) {
    std::string& bytes = blocks.back().payload.bytes = intact;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    write_blocks(path, blocks, {.segment = kRounds});
    unnoticed += analysis::Summary(open(), 10, 1).overview.complete ? 1 : 0;
  }
  EXPECT_GT(unnoticed, 0);
  EXPECT_LT(unnoticed, 100);
}

TEST(Eviction, NeverMisleadsAReaderThatRunsMeanwhile) {
  Flight flight;
  TestLane& lane = flight.lane(flight.main_thread());
  std::atomic<uint32_t> written = 0;
  constexpr uint32_t kSegments = 150;
  auto recording = std::async(std::launch::async, [&] {
    for (uint32_t segment = 1; segment <= kSegments; ++segment) {
      lane.range("work", 1000ULL * segment, 1001ULL * segment).end_block();
      flight.writer().start_segment(1001LL * segment);
      flight.evict(segment);
      written = segment;
    }
  });
  while (recording.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    const uint32_t at_least = written;
    const trace::Trace trace = trace::open_trace(flight.folder());
    const analysis::Summary summary(trace, 10, 1);
    const uint64_t events = summary.overview.events + summary.overview.evicted_events;
    ASSERT_GE(events, at_least);
    ASSERT_EQ(summary.stats.host_time, events * (events + 1) / 2);
    ASSERT_THAT(summary.overview.problems,
                ElementsAre(testing::Field(&trace::Problem::kind, problem::kIncomplete)));
  }
  recording.get();
}

TEST(Eviction, KeepsTheFirstAndTheMostFrequentNamesAndForgetsTheRest) {
  Flight flight;
  TestLane& lane = flight.lane(flight.main_thread());
  constexpr int kNamesEach = 6000;
  trace::Ticks now = 0;
  const auto range = [&](const std::string& name) {
    lane.range(name, now, now + 1);
    now += 2;
  };
  range("early");
  for (uint32_t segment = 1; segment <= 4; ++segment) {
    for (int name = 0; name < kNamesEach; ++name) range(fmt::format("request {}", now));
    for (int twice = 0; segment > 2 && twice < 2; ++twice) range("frequent");
    lane.end_block();
    flight.writer().start_segment(static_cast<trace::Nanos>(now));
    flight.evict(segment);
  }
  EXPECT_LT(index_of(flight.label({}, "new").id), kNamesEach);

  const trace::Trace trace = flight.finish();
  const analysis::Stats stats = analysis::compute_stats(trace, 1);
  const auto count_of = [&](std::string_view name) {
    return std::ranges::find(stats.rows, name, &analysis::StatsRow::name)->totals.durations.count();
  };
  const uint64_t merged = (4 * kNamesEach) + 2 - 16384;
  EXPECT_EQ(analysis::by_total_time(stats).size(), 16384 + 1);
  EXPECT_EQ(count_of("early"), 1);
  EXPECT_EQ(count_of("frequent"), 4);
  EXPECT_EQ(count_of("(other names)"), merged);
  EXPECT_EQ(analysis::overview_of(trace, stats).problems.at(0).count, merged);
}

}  // namespace
}  // namespace weft::test
