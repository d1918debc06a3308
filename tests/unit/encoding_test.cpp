// The parts that a block is made of: columns, definitions and clocks.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "trace/clock_map.hpp"
#include "trace/columns.hpp"
#include "trace/definitions.hpp"

namespace weft::trace {
namespace {

std::vector<uint64_t> decode_only_column(const Payload& payload) {
  std::vector<Column> columns;
  if (!split_columns(payload.bytes, columns) || columns.size() != 1) return {};
  std::vector<uint64_t> values(columns[0].header.count);
  columns[0].decode(values);
  return values;
}

TEST(Columns, RoundTripAtEveryWidthAndInEveryCoding) {
  std::mt19937_64 random(1);
  for (int bits = 0; bits <= 64; ++bits) {
    for (const size_t count : {1, 2, 33, 2049}) {
      std::vector<uint64_t> values(count, random());
      for (uint64_t& value : values) value += bits == 0 ? 0 : random() >> (64 - bits);
      if (bits % 2 == 0) std::ranges::sort(values);

      std::vector<Payload> payloads(3);
      std::vector<std::vector<uint64_t>> copies(3, values);
      append_column(payloads[0], ColumnId::kTimes, copies[0]);
      append_column(payloads[1], ColumnId::kTimes, copies[1], Coding::kOffset);
      append_column(payloads[2], ColumnId::kTimes, copies[2], Coding::kDelta);
      for (const Payload& payload : payloads) ASSERT_EQ(decode_only_column(payload), values);
    }
  }
}

TEST(Columns, RoundTripNarrowValues) {
  Payload payload;
  append_column(payload, ColumnId::kLabels, std::vector<uint32_t>{0, 300, UINT32_MAX});
  EXPECT_EQ(decode_only_column(payload), (std::vector<uint64_t>{0, 300, UINT32_MAX}));
}

TEST(Columns, AreRefusedWhenCutShortOrTooLong) {
  Payload payload;
  append_column(payload, ColumnId::kText, std::string_view("text"));
  std::vector<Column> columns;
  for (size_t size = 1; size < payload.bytes.size(); ++size) {
    EXPECT_FALSE(split_columns(payload.bytes.substr(0, size), columns));
  }
  EXPECT_FALSE(split_columns(bytes_of(ColumnHeader{.count = kMaxBlockValues + 1}), columns));
}

TEST(Definitions, TellZeroFromAbsent) {
  std::string bytes;
  encode({.labels = {{}},
          .processes = {{.rank = 0, .start = -5, .end = 0}, {}},
          .devices = {{.properties = {{.name = "a"}, {.number = 0}}}},
          .closed = 0},
         bytes);
  const Definitions read = decode_definitions(bytes).value();
  EXPECT_EQ(read.labels.size(), 1);
  EXPECT_EQ(read.processes.at(0).rank, 0);
  EXPECT_EQ(read.processes.at(0).start, -5);
  EXPECT_EQ(read.processes.at(0).end, 0);
  EXPECT_EQ(read.processes.at(1).rank, std::nullopt);
  EXPECT_EQ(read.devices.at(0).properties, (std::vector<Property>{{.name = "a"}, {.number = 0}}));
  EXPECT_EQ(read.closed, 0);
  EXPECT_FALSE(read.outcome);
  EXPECT_FALSE(decode_definitions(bytes.substr(0, bytes.size() - 1)));
}

TEST(ClockMap, InterpolatesAndExtrapolatesAtTheNearestRate) {
  ClockMap clock;
  clock.add({.ticks = 1000, .time = 5000, .error = 3});
  EXPECT_EQ(clock.to_nanos(1010), 5010);
  clock.add({.ticks = 2000, .time = 5500, .error = 7});
  clock.add({.ticks = 3000, .time = 7500, .error = 1});
  EXPECT_EQ(clock.to_nanos(0), 4500);
  EXPECT_EQ(clock.to_nanos(1500), 5250);
  EXPECT_EQ(clock.to_nanos(2500), 6500);
  EXPECT_EQ(clock.to_nanos(4000), 9500);
  EXPECT_EQ(clock.error(), 7);
  clock.shift(-6000);
  EXPECT_EQ(clock.to_nanos(1500), -750);
}

TEST(ClockMap, IgnoresAnchorsThatRunBack) {
  ClockMap clock;
  clock.add({.ticks = 100, .time = 100});
  clock.add({.ticks = 100, .time = 500});
  clock.add({.ticks = 200, .time = 50});
  clock.add({.ticks = 300, .time = 500});
  EXPECT_EQ(clock.to_nanos(200), 300);
}

TEST(ClockMap, FollowsADriftingCounterForHours) {
  constexpr Ticks kBoot = Ticks{1} << 55;
  // 3 GHz at first, and 10 parts in a million faster with each hour.
  const auto ticks_at = [](Nanos time) {
    const auto t = static_cast<double>(time);
    return kBoot + (3 * time) + static_cast<Ticks>(1.5e-5 * t * t / 3.6e12);
  };
  constexpr Nanos kSecond = 1'000'000'000;
  ClockMap clock;
  for (Nanos time = 0; time <= 20'000 * kSecond; time += kSecond) {
    clock.add({.ticks = ticks_at(time), .time = time});
  }
  for (Nanos time = 0; time < 20'000 * kSecond; time += 7'654'321'987) {
    ASSERT_LE(std::abs(clock.to_nanos(ticks_at(time)) - time), 2) << time;
  }
}

TEST(ClockMap, NeverRunsBackAndConvertsAColumnLikeItsValues) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const uint64_t scale = uint64_t{4} << (random() % 56);
    ClockMap clock;
    Anchor anchor{.ticks = scale};
    std::vector<Ticks> ticks;
    for (int count = 0; count < 5; ++count) {
      anchor.ticks += random() % scale;
      anchor.time += static_cast<Nanos>(random() >> (6 + (random() % 58)));
      clock.add(anchor);
      ticks.insert(ticks.end(), {anchor.ticks - 1, anchor.ticks, random() % (8 * scale)});
    }
    std::vector<Nanos> times(ticks.size());
    clock.to_nanos(ticks, times);
    for (size_t i = 0; i < ticks.size(); ++i) ASSERT_EQ(times[i], clock.to_nanos(ticks[i]));
    std::ranges::sort(ticks);
    clock.to_nanos(ticks, times);
    ASSERT_TRUE(std::ranges::is_sorted(times));
  }
}

}  // namespace
}  // namespace weft::trace
