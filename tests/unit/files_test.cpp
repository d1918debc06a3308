// Opening files that are cut, damaged, newer, several or no trace at all.
#include <gmock/gmock.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/problem_kinds.hpp"
#include "raw_blocks.hpp"
#include "read_back.hpp"
#include "trace/problems.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

uint64_t count_of(const trace::Trace& trace, std::string_view kind) {
  uint64_t count = 0;
  for (const trace::Problem& problem : trace::problems_of(trace)) {
    if (problem.kind == kind) count += problem.count;
  }
  return count;
}

void expect_refused(const std::filesystem::path& path, const std::string& reason) {
  EXPECT_THAT([&] { trace::open_trace(path); }, ThrowsMessage<Error>(HasSubstr(reason)));
}

class SampleFile : public testing::Test {
 protected:
  std::vector<Interval> intervals_of(const std::vector<RawBlock>& blocks) {
    write_blocks(file_, blocks);
    return read_intervals(trace::open_trace(file_));
  }

  static uint64_t end_of(const RawBlock& block) {
    return block.offset + sizeof block.header + block.header.stored_bytes;
  }

  TemporaryFolder folder_;
  std::filesystem::path file_ = write_sample(folder_.path());
  std::string bytes_ = read_small_file(file_);
  std::vector<RawBlock> blocks_ = read_blocks(file_);
  std::vector<Interval> intact_ = read_intervals(trace::open_trace(file_));
};

TEST_F(SampleFile, ReadsAsWritten) {
  const trace::Trace trace = trace::open_trace(file_);
  EXPECT_EQ(intact_.size(), 6 + 67 + 3 + 3);
  EXPECT_THAT(intact_, testing::Contains(Interval{trace::TrackId{2}, "f()", 4, 5, false, "1 "}));
  EXPECT_EQ(trace.runs[trace::RunId{}].outcome.value().time, 20);
  ASSERT_EQ(trace::problems_of(trace).size(), 1);
  EXPECT_EQ(count_of(trace, "sample"), 1);
}

TEST_F(SampleFile, CutAtAnyByteKeepsItsWholeBlocks) {
  std::vector<RawBlock> kept;
  std::vector<Interval> expected;
  for (size_t size = 1; size < bytes_.size(); ++size) {
    SCOPED_TRACE(size);
    if (size == end_of(blocks_[kept.size()])) {
      kept.push_back(blocks_[kept.size()]);
      expected = intervals_of(kept);
    }
    write_file(file_, bytes_.substr(0, size));
    const trace::Trace trace = trace::open_trace(file_);
    ASSERT_EQ(read_intervals(trace), expected);
    ASSERT_EQ(count_of(trace, problem::kDamagedBlocks), 0);
    const bool lacks_only_the_spare_copy = kept.size() + 1 == blocks_.size();
    ASSERT_EQ(count_of(trace, problem::kIncomplete), lacks_only_the_spare_copy ? 0 : 1);
  }
  EXPECT_EQ(expected, intact_);
}

TEST_F(SampleFile, DamagedAtAnyByteLosesOneBlockAtMostAndSaysWhich) {
  const auto expect_with_damage = [&](size_t from, size_t to, const std::vector<Interval>& rest) {
    for (size_t at = from; at < to; ++at) {
      SCOPED_TRACE(at);
      std::string damaged = bytes_;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
      write_file(file_, damaged);
      const trace::Trace trace = trace::open_trace(file_);
      ASSERT_EQ(read_intervals(trace), rest);
      check_runs_of_blocks(trace, 1);
      ASSERT_THAT(trace.damage->places, ElementsAre(std::pair(trace::FileId{}, from)));
      ASSERT_EQ(count_of(trace, problem::kDamagedBlocks), 1);
    }
  };
  expect_with_damage(0, sizeof(trace::FileHeader), intact_);
  for (const RawBlock& block : blocks_) {
    std::vector<RawBlock> others = blocks_;
    std::erase_if(others, [&](const RawBlock& other) { return other.offset == block.offset; });
    const bool has_spare = block.header.kind == trace::BlockKind::kDefinitions;
    expect_with_damage(block.offset, end_of(block), has_spare ? intact_ : intervals_of(others));
  }
}

TEST_F(SampleFile, WithAdditionsOfALaterReleaseReadsTheSame) {
  std::vector<RawBlock> blocks;
  for (RawBlock block : blocks_) {
    if (block.header.kind == trace::BlockKind::kDefinitions) {
      block.payload.bytes += "\xa2\x06\x03new";       // field 100
      block.payload.bytes += "\x52\x03\xa0\x06\x01";  // a problem with nothing but a field 100
    } else {
      append_column(block.payload, trace::ColumnId{15}, std::vector<uint32_t>{1, 2, 3});
    }
    blocks.push_back(block);
    blocks.push_back({{.kind = trace::BlockKind{99}}, {.bytes = "new"}});
  }
  write_blocks(file_, blocks);
  const trace::Trace trace = trace::open_trace(file_);
  EXPECT_EQ(read_intervals(trace), intact_);
  EXPECT_EQ(count_of(trace, problem::kDamagedBlocks), 0);
}

TEST_F(SampleFile, WithEveryBlockTwiceNeverRunsBackInTime) {
  std::vector<RawBlock> twice = blocks_;
  twice.insert(twice.end(), blocks_.begin(), blocks_.end());
  EXPECT_NO_THROW(intervals_of(twice));
}

TEST_F(SampleFile, WhoseLaneClaimsToStartMidwayNeverRunsBackInTime) {
  std::vector<RawBlock> rest;
  for (RawBlock block : blocks_) {
    if (block.header.kind == trace::BlockKind::kLane) {
      if (block.header.sequence == 0) continue;
      --block.header.sequence;
    }
    rest.push_back(block);
  }
  EXPECT_NO_THROW(intervals_of(rest));
}

TEST_F(SampleFile, OfANewerVersionIsRefused) {
  write_blocks(file_, blocks_, {.version = trace::kFormatVersion + 1});
  expect_refused(file_, "use a newer one");
}

TEST(Files, ThatAreNoTraceAreRefused) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "notes.txt";
  expect_refused(file, "No such file");
  write_file(file, "");
  expect_refused(file, "is not a Weft trace");
  write_file(file, std::string(200, 'x'));
  expect_refused(file, "is not a Weft trace");
  write_file(folder.path() / "._copy.wft", "x");
  std::filesystem::create_symlink("loop.wft", folder.path() / "loop.wft");
  expect_refused(folder.path(), "holds no .wft file");
}

TEST(Files, InOneFolderShareNamesDevicesAndATimeLine) {
  const TemporaryFolder folder;
  const auto record = [&](const trace::Recording& recording, const std::string& uuid) {
    TraceBuilder builder(folder.path(), recording);
    const auto thread = builder.main_thread();
    builder.lane(thread).range(recording.host, 10, 20);
    builder.queue(thread.process, builder.add(trace::Device{.uuid = uuid}), 0).span("k", 30, 40);
    builder.writer().put(trace::Problem{.kind = problem::kLostEvents, .count = 2});
    return builder.finish(50);
  };
  record({.host = "a", .boot_id = "1", .start = 1000, .start_unix_ns = 9000}, "first");
  record({.host = "a", .boot_id = "1", .start = 1100, .start_unix_ns = 9100}, "first");
  const trace::Trace trace =
      record({.host = "b", .boot_id = "2", .start = 70, .start_unix_ns = 9500}, "second");

  std::vector<std::string> starts;
  for (const Interval& interval : read_intervals(trace)) {
    starts.push_back(fmt::format("{} {}", interval.name, interval.start));
  }
  EXPECT_THAT(starts,
              testing::UnorderedElementsAre("a 10", "k 30", "a 110", "k 130", "b 510", "k 530"));
  EXPECT_EQ(trace.duration, 550);
  EXPECT_EQ(trace.processes.size(), 3);
  EXPECT_EQ(trace.devices.size(), 2);
  EXPECT_EQ(std::ranges::count(trace.names, "k"), 1);
  EXPECT_EQ(count_of(trace, problem::kLostEvents), 6);
}

TEST(Files, KeepTheLastDefinitionOfEachThing) {
  TraceBuilder builder;
  trace::Thread thread = builder.main_thread();
  builder.writer().flush();
  thread.name = "renamed";
  builder.writer().put(thread);
  const trace::Trace trace = builder.finish();
  ASSERT_EQ(trace.threads.size(), 1);
  EXPECT_EQ(trace.threads[thread.id].name, "renamed");
}

}  // namespace
}  // namespace weft::test
