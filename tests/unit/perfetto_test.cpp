// Each test is a small trace, some queries and what Perfetto's own parser must answer.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <map>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/perfetto/arrows.hpp"
#include "formats/perfetto/export.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The query has one column, `line`, which must hold these lines in any order.
struct Check {
  std::string query;
  std::vector<std::string> lines;
};

Check slices(std::string_view line, std::vector<std::string> lines) {
  return {fmt::format("select printf({}) line from slice s join track t on t.id = s.track_id "
                      "where s.category is not 'metadata'",
                      line),
          std::move(lines)};
}

Check arguments(std::vector<std::string> lines) {
  return {
      "select printf('%s %s %s %s', name, key, value_type, display_value) line "
      "from slice join args using (arg_set_id) where key like 'debug.%'",
      std::move(lines)};
}

Check arrows(std::vector<std::string> lines) {
  return {
      "select a.name || ' > ' || b.name line from flow "
      "join slice a on a.id = slice_out join slice b on b.id = slice_in",
      std::move(lines)};
}

// Hexadecimal, which spares the test a JSON parser.
std::string lines_query(const Check& check) {
  return fmt::format("select hex(line) line from ({})", check.query);
}

std::vector<std::string> lines_of(std::string_view answer) {
  std::vector<std::string> lines;
  const std::vector<std::string_view> pieces = split(answer, '"');
  for (size_t piece = 3; piece < pieces.size(); piece += 4) {
    std::string& line = lines.emplace_back();
    for (size_t at = 0; at < pieces[piece].size(); at += 2) {
      line += static_cast<char>(std::stoi(std::string(pieces[piece].substr(at, 2)), nullptr, 16));
    }
  }
  return lines;
}

void expect_in_perfetto(const trace::Trace& trace, std::vector<Check> checks) {
  const TemporaryFolder folder;
  const std::string file = folder.path() / "trace.pftrace";
  const std::string output = folder.path() / "output";
  formats::export_perfetto(trace, open_file(file, O_WRONLY | O_CREAT).get());

  checks.push_back(
      {"select name line from stats where severity in ('error', 'data_loss') and value > 0", {}});
  std::string command = fmt::format(
      "node {} {}", shell_word(WEFT_SOURCE_DIR "/tests/perfetto/query.js"), shell_word(file));
  for (const Check& check : checks) command += " " + shell_word(lines_query(check));
  const int status = std::system(fmt::format("{} >{}", command, shell_word(output)).c_str());
  const bool is_absent = WEXITSTATUS(status) == 2 || WEXITSTATUS(status) == 127;
  if (is_absent && std::getenv("WEFT_TEST_ALL") == nullptr) {
    GTEST_SKIP() << "needs Perfetto's parser, which ./dev test --all installs";
  }
  ASSERT_EQ(status, 0);

  const std::string text = read_small_file(output);
  const std::vector<std::string_view> answers = split(text, '\n');
  ASSERT_EQ(answers.size(), checks.size());
  for (size_t i = 0; i < checks.size(); ++i) {
    std::vector<std::string> lines = lines_of(answers[i]);
    std::ranges::sort(lines);
    std::ranges::sort(checks[i].lines);
    EXPECT_EQ(lines, checks[i].lines) << checks[i].query;
  }
}

TEST(Perfetto, ShowsLanesAndQueuesOnTheirTracks) {
  TraceBuilder builder;
  const auto process = builder.add(trace::Process{.pid = 10, .name = "train", .rank = 3});
  const auto thread = builder.thread(process, 11, "loader");
  builder.lane(thread, "unused");
  builder.lane(thread).begin("outer", 10).mark("tick", 10).range("empty", 10, 10).end(50);
  builder.lane(thread, "domain").range("across", 30, 70);
  builder.spans(thread, "requests").span("request", 5, 90);
  const auto device = builder.add(trace::Device{
      .number = 1, .name = "GPU", .uuid = "abc", .properties = {{.name = "cores", .number = 8}}});
  builder.queue(process.id, device, 7).span("first", 20, 25);
  builder.queue(process.id, device, 8, "copies").span("second", 21, 26);
  builder.queue(process.id, device, std::nullopt, "memory").span("third", 22, 22);

  expect_in_perfetto(
      builder.finish(),
      {slices("'%s %s %d+%d depth %d', s.category, s.name, ts, dur, depth",
              {"test outer 10+40 depth 0", "test tick 10+0 depth 1", "test empty 10+0 depth 1",
               "test across 30+40 depth 0", "test request 5+85 depth 0", "test first 20+5 depth 0",
               "test second 21+5 depth 0", "test third 22+0 depth 0"}),
       {"select printf('%s %d/%s %d/%s', p.name, pid, h.name, tid, t.name) line from thread_track t"
        " join thread h using (utid) join process p using (upid)",
        {"train (rank 3) 10/loader 11/", "train (rank 3) 10/loader 11/domain",
         "train (rank 3) 10/loader 11/requests"}},
       {"select g.name || '/' || t.name line from process_track t"
        " join track g on g.id = t.parent_id where g.name is not null",
        {"device 1 (GPU)/stream 7", "device 1 (GPU)/stream 8 (copies)", "device 1 (GPU)/memory"}},
       arguments({"device 1 (GPU) debug.cores int 8", "device 1 (GPU) debug.uuid string abc"})});
}

TEST(Perfetto, KeepsRepeatedPidsAndTidsApart) {
  TraceBuilder builder;
  const auto first = builder.process(10, "first");
  const auto second = builder.process(10, "second");
  builder.lane(builder.thread(first, 10, "a")).range("a", 0, 10);
  builder.lane(builder.thread(first, 11, "b")).range("b", 1, 11);
  builder.lane(builder.thread(first, 11, "c")).range("c", 2, 12);
  builder.lane(builder.thread(second, 10, "d")).range("d", 3, 13);
  builder.lane(builder.thread(builder.process(11, "third"), 0, "e")).range("e", 4, 14);

  expect_in_perfetto(
      builder.finish(),
      {{"select printf('%s/%s/%s %d', p.name, h.name, s.name, dur) line from slice s join "
        "thread_track t on t.id = track_id join thread h using (utid) join process p using (upid)",
        {"first/a/a 10", "first/b (tid 11)/b 10", "first/c (tid 11)/c 10",
         "second (pid 10)/d (tid 10)/d 10", "third/e (tid 0)/e 10"}}});
}

TEST(Perfetto, TurnsAttributesIntoArguments) {
  TraceBuilder builder;
  const auto thread = builder.main_thread();
  const auto begin = builder.label(
      {.keys = {builder.key("count", ValueType::kUnsigned), builder.key("by", ValueType::kSigned),
                builder.key("loss", ValueType::kReal), builder.key("at", ValueType::kAddress),
                builder.key("text", ValueType::kText)},
       .constants = {{.name = "kind", .text = "pinned"}, {.name = "sign", .number = -1}}},
      "f");
  const auto end = builder.label(
      {.role = Role::kEnd, .category = "other", .keys = {builder.key("error", ValueType::kSigned)}},
      "failure");
  builder.lane(thread)
      .add(begin, 1, {{7, 0 - uint64_t{2}, std::bit_cast<uint64_t>(0.5), 255, 2}, "a\xff"})
      .add(end, 2, {{700}})
      .begin("abandoned", 3)
      .abandon(4)
      .begin("open", 5);
  builder.spans(thread).list_open({{"pending", 6}}, 8);
  builder.queue(thread.process, builder.add(trace::Device{}), 1)
      .add(builder.kernel("reduce", kCommunication), 1, 2, {{9}});
  builder.writer().put(trace::Problem{.kind = "odd", .count = 4});

  const std::string problem = "odd: 4. A newer Weft can explain this.";
  expect_in_perfetto(
      builder.finish(10),
      {slices("'%s %d', s.name, dur", {"f 1", "abandoned 1", "open 5", "pending 2", "reduce 1"}),
       arguments({"f debug.count uint 7", "f debug.by int -2", "f debug.loss real 0.5",
                  "f debug.at pointer 0xff", "f debug.text string a\\xff",
                  "f debug.kind string pinned", "f debug.sign int -1", "f debug.error int 700",
                  "abandoned debug.unfinished bool true", "open debug.unfinished bool true",
                  "pending debug.unfinished bool true", "reduce debug.communication bool true",
                  "reduce debug.id uint 9", problem + " debug.kind string odd",
                  problem + " debug.count int 4"})});
}

TEST(Perfetto, DrawsAnArrowFromALaunchToEachOfItsOperations) {
  TraceBuilder builder;
  const auto device = builder.add(trace::Device{});
  const auto process = builder.process();
  builder.lane(builder.thread(process, 1)).add(builder.call("graph"), 20, {{2}}).end(21);
  TestLane& calls = builder.lane(builder.thread(process, 2));
  calls.add(builder.call("launch"), 10, {{1}}).end(11);
  calls.add(builder.call("failed"), 30, {{3}}).end(31);
  builder.queue(process.id, device, 1)
      .add(builder.kernel("at once"), 10, 15, {{1}})
      .add(builder.kernel("node 1"), 25, 30, {{2}})
      .add(builder.kernel("orphan"), 40, 41, {{4}});
  builder.queue(process.id, device, 2).add(builder.kernel("node 2"), 26, 26, {{2}});

  const auto other = builder.main_thread(200);
  builder.lane(other).add(builder.call("other launch"), 9, {{1}}).end(12);
  builder.queue(other.process, device, 1).add(builder.kernel("other kernel"), 13, 14, {{1}});

  expect_in_perfetto(builder.finish(), {arrows({"launch > at once", "graph > node 1",
                                                "graph > node 2", "other launch > other kernel"})});
}

// Each event is named after its time. The model gives the arrows that the rule asks for.
class RandomFlows {
 public:
  RandomFlows(TraceBuilder& builder, bool has_global)
      : builder_(builder), scopes_(has_global ? 2 : 1) {
    const auto device = builder.add(trace::Device{});
    for (uint32_t pid = 1; pid <= 2; ++pid) {
      const auto thread = builder.main_thread(pid);
      places_.push_back({pid, &builder.lane(thread), &builder.spans(thread)});
      places_.push_back({pid + 2, &builder.lane(builder.main_thread(pid + 2)), nullptr});
      places_.push_back(
          {pid, &builder.lane(thread, "other"), &builder.named_track(thread.process, "disk")});
      builder.lane(thread, "calls").add(builder.call("launch"), 0, {{1}}).end(1);
      builder.queue(thread.process, device, 1).add(builder.kernel("kernel"), 2, 3, {{1}});
      expected.emplace_back("launch > kernel");
    }
    for (trace::Ticks time = 10; time < 6000; time += 10) add_event(time);
  }

  std::vector<std::string> expected;

 private:
  struct Place {
    uint32_t process;
    TestLane* lane;
    TestSpans* spans;
  };

  void add_event(trace::Ticks time) {
    const Place& place = places_[random_() % places_.size()];
    const std::string name = std::to_string(time);
    const bool is_global = random_() % scopes_ == 1;
    const uint64_t id = random_() % 3;
    const uint64_t directions = 1 + (random_() % 3);
    std::vector<std::string>& senders = senders_[{is_global ? 0 : place.process, id}];
    trace::Schema schema;
    if ((directions & 1) != 0) {
      for (const std::string& sender : std::exchange(senders, {}))
        expected.push_back(std::string(sender).append(" > ").append(name));
      schema.keys.push_back(
          builder_.key("flow_in", is_global ? ValueType::kGlobalFlowIn : ValueType::kFlowIn));
    }
    if ((directions & 2) != 0) {
      senders.push_back(name);
      const ValueType type = is_global ? ValueType::kGlobalFlowOut : ValueType::kFlowOut;
      schema.keys.insert(schema.keys.begin(), builder_.key("flow_out", type));
    }
    const Values values{std::vector(schema.keys.size(), id)};
    schema.role = std::array{Role::kBegin, Role::kMark,
                             Role::kSpan}[random_() % (place.spans != nullptr ? 3 : 2)];
    const trace::Label label = builder_.label(schema, name);
    if (schema.role == Role::kSpan) {
      place.spans->add(label, time, time + (random_() % 200), values);
    } else {
      place.lane->add(label, time, values);
      if (schema.role == Role::kBegin) place.lane->end(time + 5);
    }
  }

  TraceBuilder& builder_;
  uint32_t scopes_;
  std::mt19937 random_{1};
  std::vector<Place> places_;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<std::string>> senders_;
};

TEST(Perfetto, DrawsAnArrowFromEachFlowOutToTheNextIn) {
  for (const bool has_global : {false, true}) {
    TraceBuilder builder;
    const RandomFlows flows(builder, has_global);
    ASSERT_GT(flows.expected.size(), 300);
    expect_in_perfetto(
        builder.finish(),
        {arrows(flows.expected),
         {"select count(*) line from slice where category is not 'metadata' and dur >= 0",
          {"603"}}});
  }
}

TEST(Perfetto, ForgetsTheOldestFlowsWhenTooManyWait) {
  TraceBuilder builder;
  TestLane& lane = builder.lane(builder.main_thread());
  for (const ValueType type : {ValueType::kFlowOut, ValueType::kFlowIn}) {
    const auto mark = builder.label({.role = Role::kMark, .keys = {builder.key("id", type)}}, "");
    for (uint64_t id = 0; id < 10; ++id) lane.add(mark, 1, {{id}});
  }
  const trace::Trace trace = builder.finish();
  trace::BlockReader reader(trace, trace::WithAttributes::kYes);
  trace::EventStream events(reader, std::array{lane.id()});
  formats::perfetto::FlowMatcher flows(trace, 8);
  formats::perfetto::Arrows all;
  while (const trace::Event* event = events.next()) flows.match(*event, all);
  EXPECT_EQ(flows.forgotten(), 4);
  EXPECT_EQ(all.ending, std::vector(all.passing.begin() + 4, all.passing.end()));
}

TEST(Perfetto, ShowsCountersNamedTracksAndPausesUnderTheirProcess) {
  TraceBuilder builder;
  const auto set = [&](TestLane& lane, const char* category, trace::Ticks time, double value) {
    lane.add(builder.counter("depth", category), time, {{std::bit_cast<uint64_t>(value)}});
  };
  const auto process = builder.process(1);
  TestLane& first = builder.lane(builder.thread(process, 1));
  set(first, "user", 10, 1.5);
  set(first, "io", 11, 7);
  set(first, "user", 30, -3);
  set(first, "user", 40, INFINITY);
  set(builder.lane(builder.thread(process, 2)), "user", 20, 2);
  set(builder.lane(builder.main_thread(3)), "user", 15, 9);
  const auto read = builder.label(
      {.role = Role::kSpan,
       .keys = {builder.key("size", ValueType::kBytes), builder.key("path", ValueType::kText)}},
      "read");
  builder.named_track(process.id, "disk").add(read, 5, 25, {{4096, 2}, "/a"}).span("seek", 6, 8);
  builder.named_track(process.id, "recording").add(builder.pause(), 50, 70);

  expect_in_perfetto(
      builder.finish(),
      {{"select printf('%d %s: %d %g', pid, t.name, ts, value) line from counter "
        "join process_counter_track t on t.id = track_id join process using (upid)",
        {"1 depth: 10 1.5", "1 depth: 20 2", "1 depth: 30 -3", "1 depth (io): 11 7",
         "3 depth: 15 9"}},
       {"select count(*) line from counter_track", {"3"}},
       {"select printf('%d %s: %s %d+%d', pid, t.name, s.name, ts, dur) line from slice s "
        "join process_track t on t.id = track_id join process using (upid)",
        {"1 disk: read 5+20", "1 disk: seek 6+2", "1 recording: paused 50+20"}},
       arguments({"read debug.size uint 4096", "read debug.path string /a",
                  "depth debug.value real Inf"})});
}

TEST(Perfetto, KeepsEverySpanOfManyThatOverlap) {
  TraceBuilder builder;
  TestSpans& spans = builder.spans(builder.main_thread());
  const auto mark = builder.label({.role = Role::kMark}, "mark");
  std::mt19937 random(1);
  std::vector<std::string> expected;
  for (int i = 0; i < 1000; ++i) {
    const trace::Ticks start = random() % 500;
    const trace::Ticks length = random() % 4 == 0 ? 0 : random() % 20;
    spans.span(std::to_string(i), start, start + length);
    expected.push_back(fmt::format("{} {}+{}", i, start, length));
    if (i % 100 != 0) continue;
    spans.add(mark, start, start).end_block();
    expected.push_back(fmt::format("mark {}+0", start));
  }
  expect_in_perfetto(builder.finish(), {slices("'%s %d+%d', s.name, ts, dur", expected)});
}

TEST(Perfetto, KeepsRangesThatNestDeeperThanItsTracks) {
  TraceBuilder builder;
  TestLane& lane = builder.lane(builder.main_thread());
  std::vector<std::string> expected;
  for (trace::Ticks depth = 0; depth < 1000; ++depth) {
    lane.begin(std::to_string(depth), depth).mark("mark", depth);
    expected.push_back(fmt::format("{} {}", depth, 2 * (1000 - depth)));
    expected.emplace_back("mark 0");
  }
  for (trace::Ticks time = 1001; time <= 2000; ++time) lane.end(time);
  expect_in_perfetto(builder.finish(), {slices("'%s %d', s.name, dur", expected)});
}

TEST(Perfetto, KeepsOddNamesAndVeryManyOfThem) {
  TraceBuilder builder;
  const auto thread = builder.main_thread();
  builder.lane(thread).range("", 1, 2).range("\"\\\n\xc3", 2, 4);
  builder.lane(thread).range(std::string(1U << 20, 'x'), 5, 8);
  TestLane& lane = builder.lane(thread, "many").begin("all", 0);
  for (trace::Ticks i = 0; i < 40'000; ++i)
    lane.range(std::to_string(10 * i), 10 * i, (10 * i) + 4);
  lane.end(400'000);

  expect_in_perfetto(
      builder.finish(),
      {{"select printf('%s %d %d', substr(name, 1, 9), length(name), dur) line from slice "
        "where dur != 4",
        {" 0 1", "\"\\\n\\xc3 7 2", "xxxxxxxxx 1048576 3", "all 3 400000"}},
       {"select count(*) line from slice where name = cast(ts as text) and depth = 1", {"40000"}}});
}

TEST(Perfetto, LoadsATraceWithNoEvents) {
  expect_in_perfetto(TraceBuilder().finish(), {slices("s.name", {})});
}

TEST(Perfetto, MovesTimesBeforeTheStartUpToIt) {
  TraceBuilder builder({}, {.start = 1000, .start_unix_ns = 1});
  builder.writer().put(trace::Anchor{.clock = trace::ClockId{1}, .ticks = 10, .time = 1000});
  const auto track =
      builder.add(trace::Track{.kind = trace::TrackKind::kSpans, .process = builder.process().id});
  trace::SpanTrack state{.track = track.id};
  trace::SpanBuilder spans(builder.writer());
  spans.start(state, trace::ClockId{1});
  spans.add(builder.label({.role = Role::kSpan}, "early"), 5, 17);
  spans.finish();
  expect_in_perfetto(builder.finish(), {slices("'%s %d+%d', s.name, ts, dur", {"early 0+7"})});
}

TEST(Perfetto, ThrowsWhenAWriteFails) {
  TraceBuilder builder;
  const trace::Trace trace = builder.finish();
  EXPECT_THAT([&] { formats::export_perfetto(trace, open_file("/dev/full", O_WRONLY).get()); },
              ThrowsMessage<Error>(HasSubstr("No space left")));
}

}  // namespace
}  // namespace weft::test
