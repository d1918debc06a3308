// What the builders write, the readers give back.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "raw_blocks.hpp"
#include "read_back.hpp"
#include "trace/launched_work.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

// Writes random events, and keeps the plain list of them that a reader must find.
class RandomEvents {
 public:
  explicit RandomEvents(uint32_t seed) : random_(seed) {}

  void add_lane(size_t rows, size_t base_depth) {
    TestLane& lane = builder_.lane(thread_);
    std::vector<size_t> open;
    trace::Nanos now = 0;
    for (size_t row = 0; row < rows || !open.empty(); ++row) {
      now += below(3) * below(100);
      Role role = static_cast<Role>(below(4));
      if (role == Role::kAbandon && below(10) > 0) role = Role::kBegin;
      if (open.size() <= base_depth) role = Role::kBegin;
      if (row >= rows || open.size() > base_depth + 10) role = Role::kEnd;

      const Made made = make(role, lane.id(), now, now);
      lane.add(made.label, now, made.values);
      if (role == Role::kBegin) open.push_back(expected_.size());
      if (role == Role::kBegin || role == Role::kMark) {
        expected_.push_back(made.interval);
      } else {
        Interval& range = expected_[open.back()];
        open.pop_back();
        range.end = now;
        range.unfinished = role == Role::kAbandon;
        range.attributes += made.interval.attributes;
      }
      if (below(20) == 0) lane.end_block();
    }
  }

  void add_spans(size_t rows) {
    TestSpans& spans = builder_.spans(thread_);
    for (size_t row = 0; row < rows; ++row) {
      const auto role = static_cast<Role>(index_of(Role::kMark) + below(3));
      const trace::Nanos start = below(10'000);
      const trace::Nanos end = role == Role::kMark ? start : start + below(100);
      const Made made = make(role, spans.id(), start, end);
      spans.add(made.label, start, end, made.values);
      expected_.push_back(made.interval);
      if (below(20) == 0) spans.end_block();
    }
  }

  trace::Trace finish() { return builder_.finish(); }
  const std::vector<Interval>& expected() {
    std::ranges::sort(expected_);
    return expected_;
  }

 private:
  struct Made {
    trace::Label label;
    Values values;
    Interval interval;
  };

  int64_t below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Made make(Role role, trace::TrackId track, trace::Nanos start, trace::Nanos end) {
    Made made{
        .interval = {track, std::to_string(below(30)), start, end, role == Role::kUnfinishedSpan}};
    trace::Schema schema{.role = role};
    while (below(3) == 0) {
      const bool is_text = below(2) == 0;
      schema.keys.push_back(builder_.key(std::to_string(below(2)),
                                         is_text ? ValueType::kText : ValueType::kUnsigned));
      const uint64_t number = random_() >> below(64);
      const std::string text = std::to_string(number).substr(is_text ? 1 : 0);
      made.values.numbers.push_back(is_text ? text.size() : number);
      if (is_text) made.values.text += text;
      made.interval.attributes += text + " ";
    }
    made.label = builder_.label(schema, made.interval.name);
    return made;
  }

  std::mt19937_64 random_;
  TraceBuilder builder_;
  trace::Thread thread_ = builder_.main_thread();
  std::vector<Interval> expected_;
};

TEST(Events, RandomOnesComeBackAsWritten) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    RandomEvents events(seed);
    events.add_lane(300, 0);
    events.add_lane(400, 60);  // around the depth from which blocks inherit open ranges
    events.add_spans(200);
    events.add_spans(seed);
    const trace::Trace trace = events.finish();
    ASSERT_EQ(read_intervals(trace), events.expected());
    check_runs_of_blocks(trace, 1 + (seed % 4));
    EXPECT_TRUE(trace.damage->places.empty());
  }
}

TEST(Events, ThoseClearOfALostBlockAreKeptAtAnyDepth) {
  RandomEvents events(1);
  events.add_lane(600, 100);
  const trace::Trace whole = events.finish();
  const std::filesystem::path& file = whole.files[trace::FileId{}].path;
  const std::vector<RawBlock> blocks = read_blocks(file);
  for (const trace::Block& lost : whole.blocks[trace::TrackId{}]) {
    SCOPED_TRACE(lost.header.sequence);
    std::vector<RawBlock> rest = blocks;
    std::erase_if(rest, [&](const RawBlock& block) { return block.offset == lost.offset; });
    write_blocks(file, rest);
    const trace::Trace trace = trace::open_trace(file);
    const std::vector<Interval> found = read_intervals(trace);
    check_runs_of_blocks(trace, 2);

    const auto is_lost = [&](trace::Nanos time) { return lost.first <= time && time <= lost.last; };
    for (const Interval& interval : events.expected()) {
      if (is_lost(interval.start) || is_lost(interval.end)) continue;
      ASSERT_TRUE(std::ranges::binary_search(found, interval)) << interval;
    }
  }
}

TEST(Events, NestAHundredThousandDeepAcrossBlocks) {
  constexpr trace::Nanos kDepth = 100'000;
  TraceBuilder builder;
  TestLane& lane = builder.lane(builder.main_thread());
  const trace::Label label = builder.label({}, "f");
  for (trace::Nanos time = 0; time < kDepth; ++time) lane.add(label, time);
  for (trace::Nanos time = kDepth; time < 2 * kDepth; ++time) lane.end(time);
  const trace::Trace trace = builder.finish();

  EXPECT_GT(trace.blocks[lane.id()].size(), 5);
  const std::vector<Interval> ranges = read_intervals(trace);
  ASSERT_EQ(ranges.size(), kDepth);
  for (const Interval& range : ranges) ASSERT_EQ(range.start + range.end, (2 * kDepth) - 1);
  check_runs_of_blocks(trace, 1);
}

TEST(Events, FillSeveralBlocksWithRowsOrWithText) {
  TraceBuilder builder;
  const auto thread = builder.main_thread();
  TestLane& lane = builder.lane(thread);
  TestSpans& spans = builder.spans(thread);
  const auto note =
      builder.label({.role = Role::kMark, .keys = {builder.key("text", ValueType::kText)}}, "note");
  const Values large{{1U << 20}, std::string(1U << 20, 'x')};
  for (trace::Ticks time = 0; time < 20; ++time) {
    lane.add(note, time, large);
    spans.add(note, time, time, large);
  }
  const auto span = builder.label({.role = Role::kSpan}, "span");
  for (trace::Ticks time = 0; time < 70'000; ++time) spans.add(span, time, time + 1);
  EXPECT_EQ(read_intervals(builder.finish()).size(), 70'040);
}

TEST(Events, RangesLeftOpenAreAbandonedWhenTheirProcessEnds) {
  TraceBuilder builder;
  const auto process = builder.add(trace::Process{.end = 50});
  const auto ended = builder.lane(builder.thread(process, 1)).begin("a", 1).id();
  const auto running = builder.lane(builder.main_thread()).begin("b", 2).id();
  EXPECT_THAT(read_intervals(builder.finish(90)),
              ElementsAre(Interval{ended, "a", 1, 50, true}, Interval{running, "b", 2, 90, true}));
}

TEST(Events, TimeOnALaneNeverRunsBack) {
  TraceBuilder builder;
  const auto lane = builder.lane(builder.main_thread()).begin("a", 10).end_block().end(8).id();
  EXPECT_THAT(read_intervals(builder.finish()), ElementsAre(Interval{lane, "a", 10, 10}));
}

TEST(Events, HeadersCountThemButForWeftsOwn) {
  TraceBuilder builder;
  TestLane& lane = builder.lane(builder.main_thread());
  lane.range("a", 1, 2).mark("b", 3).begin("c", 4).abandon(5);
  lane.add(builder.label({.traits = kOverhead}, "wait"), 6).end(7);
  const trace::BlockHeader header = builder.finish().blocks[lane.id()].at(0).header;
  EXPECT_EQ(header.events, 3);
  EXPECT_EQ(header.unfinished, 1);
}

TEST(Events, OnlyTheLastListOfOpenSpansCounts) {
  TraceBuilder builder;
  const auto thread = builder.main_thread();
  TestSpans& some = builder.spans(thread).list_open({{"a", 1}, {"b", 2}}, 3);
  some.span("a", 1, 4).end_block().list_open({{"b", 2}}, 5);
  TestSpans& none = builder.spans(thread).list_open({{"c", 1}}, 3);
  none.span("c", 1, 4).end_block().list_open({}, 5);
  EXPECT_THAT(read_intervals(builder.finish()),
              ElementsAre(Interval{some.id(), "a", 1, 4}, Interval{some.id(), "b", 2, 5, true},
                          Interval{none.id(), "c", 1, 4}));
}

TEST(LaunchedWork, HandsOutEachOperationOnceToItsCall) {
  constexpr uint64_t kFirstCall = UINT32_MAX - 100;
  constexpr uint64_t kCalls = 400;
  std::mt19937 random(1);
  TraceBuilder builder;
  const auto device = builder.add(trace::Device{});
  const auto process = builder.process().id;
  const auto kernel = builder.kernel("k");
  builder.queue(builder.process().id, device, 0).add(kernel, 1, 2, {{kFirstCall}});

  std::map<uint64_t, std::vector<trace::Nanos>> starts_by_call;
  std::vector<trace::TrackId> queues;
  for (uint64_t number = 0; number < 3; ++number) {
    TestSpans& queue = builder.queue(process, device, number).span("without a link", 0, 1);
    queues.push_back(queue.id());
    for (uint64_t row = 0; row < kCalls - 30; ++row) {
      const uint64_t call = kFirstCall + row + (random() % 30);
      const auto start = static_cast<trace::Nanos>(random() % 10'000);
      queue.add(kernel, start, start + 1, {{call}});
      starts_by_call[call].push_back(start);
      if (random() % 20 == 0) queue.end_block();
    }
  }
  const auto idle = builder.process().id;
  const trace::Trace trace = builder.finish();
  EXPECT_FALSE(trace::LaunchedWork(trace, idle).any());

  std::map<trace::SpanId, trace::Nanos> start_of;
  trace::BlockReader reader(trace, trace::WithAttributes::kNo);
  trace::EventStream stream(reader, queues);
  while (const trace::Event* event = stream.next()) start_of[event->id] = event->time;

  trace::LaunchedWork work(trace, process);
  for (uint64_t turn = 0; turn < kCalls; ++turn) {
    const uint64_t call =
        kFirstCall + (turn ^ 3);  // Threads race, so calls are not quite in order.
    std::vector<trace::Nanos> starts;
    for (const trace::Operation& operation : work.take(call)) {
      EXPECT_EQ(start_of.at(operation.id), operation.start);
      starts.push_back(operation.start);
    }
    EXPECT_THAT(starts, testing::UnorderedElementsAreArray(starts_by_call[call]));
    EXPECT_TRUE(work.take(call).empty());
  }
}

}  // namespace
}  // namespace weft::test
