#include "collector/windows.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "base/quantities.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Window> parsed(std::string_view list) {
  std::vector<Window> windows;
  add_windows(list, windows);
  return windows;
}

TEST(Quantities, TakeUnitsAsTheyAreTyped) {
  EXPECT_EQ(parse_duration("2.5"), 2500ms);
  EXPECT_EQ(parse_duration(" 50 MS "), 50ms);
  EXPECT_EQ(parse_duration("1e-3"), 1ms);
  EXPECT_EQ(parse_duration(".5min"), 30s);
  EXPECT_EQ(parse_duration("7µs"), 7us);
  EXPECT_EQ(parse_duration("5MB"), std::nullopt);
  EXPECT_EQ(parse_bytes("1.5gb"), 1'500'000'000U);
  EXPECT_EQ(parse_bytes("2 KiB"), 2048U);
  for (const char* bad : {"", "ms", "-1", "nan", "inf", "1e30", "1e999"}) {
    EXPECT_THROW(parse_duration(bad), Error) << bad;
  }
}

TEST(Windows, FieldsMayBeLeftOut) {
  const std::vector<Window> windows = parsed("1:2;:50ms:3\t0.5:1::boottime\r\n7");
  ASSERT_EQ(windows.size(), 4U);
  const auto fields = [&](size_t i) {
    return std::tuple(windows[i].delay, windows[i].duration, windows[i].repeat, windows[i].clock);
  };
  EXPECT_EQ(fields(0), std::tuple(1s, 2s, 1U, CLOCK_MONOTONIC));
  EXPECT_EQ(fields(1), std::tuple(0s, 50ms, 3U, CLOCK_MONOTONIC));
  EXPECT_EQ(fields(2), std::tuple(500ms, 1s, 1U, CLOCK_BOOTTIME));
  EXPECT_EQ(fields(3), std::tuple(7s, 0s, 1U, CLOCK_MONOTONIC));
}

TEST(Windows, ClocksGoByNameOrNumberInAnyCase) {
  for (const auto& [name, clock] : std::vector<std::pair<std::string, clockid_t>>{
           {"RealTime", CLOCK_REALTIME},
           {"CLOCK_MONOTONIC", CLOCK_MONOTONIC},
           {"cputime", CLOCK_PROCESS_CPUTIME_ID},
           {"CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID},
           {"clock_monotonic_raw", CLOCK_MONOTONIC_RAW},
           {"realtime_coarse", CLOCK_REALTIME_COARSE},
           {"6", CLOCK_MONOTONIC_COARSE},
           {"7", CLOCK_BOOTTIME}}) {
    EXPECT_EQ(parsed("1:1:1:" + name)[0].clock, clock) << name;
  }
}

TEST(Windows, MistakesAreNamed) {
  for (const auto& mistake :
       std::vector<std::pair<std::string, std::string>>{{"-1:1", "negative"},
                                                        {"1:-1", "negative"},
                                                        {"1:1:-1", "repeats"},
                                                        {"1:1:1.5", "repeats"},
                                                        {"1:1:1:3", "no clock '3'"},
                                                        {"1:1:1:0:", "more fields"},
                                                        {"1:0:2", "needs a duration"},
                                                        {"1:1:0 1:1", "never ends"},
                                                        {"1 2", "never ends"},
                                                        {"1,5", "not a time"},
                                                        {" ", "DELAY"}}) {
    EXPECT_THAT([&] { parsed(mistake.first); }, ThrowsMessage<Error>(HasSubstr(mistake.second)));
  }
}

TEST(Windows, AnyTextIsTakenOrRefused) {
  std::mt19937 random(1);
  constexpr std::string_view kLetters = "0019::::.; ems-";
  int taken = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 12, ' ');
    for (char& letter : text) letter = kLetters[random() % kLetters.size()];
    std::vector<Window> windows;
    try {
      add_windows(text, windows);
    } catch (const Error&) {
      continue;
    }
    nanoseconds now{};
    Schedule schedule(windows, [&](clockid_t) { return now; });
    now = nanoseconds(random());
    EXPECT_GE(schedule.look().until_edge.value_or(0ns), 0ns) << text;
    ++taken;
  }
  EXPECT_GT(taken, 100);
}

TEST(Schedule, AgreesWithAListOfInstantsHoweverLateItLooks) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<Window> windows(1 + (random() % 4));
    std::vector<bool> is_open;
    for (Window& window : windows) {
      window = {nanoseconds(random() % 5), nanoseconds(1 + (random() % 5)), 1 + (random() % 20),
                random() % 2 == 0 ? CLOCK_REALTIME : CLOCK_BOOTTIME};
      for (uint64_t repeat = 0; repeat < window.repeat; ++repeat) {
        is_open.insert(is_open.end(), window.delay.count(), false);
        is_open.insert(is_open.end(), window.duration.count(), true);
      }
    }
    is_open.insert(is_open.end(), 50, false);

    size_t now = 0;
    Schedule schedule(windows, [&](clockid_t clock) { return nanoseconds(now) + (clock * 1h); });
    for (; now < is_open.size(); now += random() % 30) {
      const Schedule::State state = schedule.look();
      const size_t until = state.until_edge ? now + state.until_edge->count() : is_open.size();
      ASSERT_GT(until, now);
      for (size_t time = now; time < until; ++time) ASSERT_EQ(state.is_open, is_open[time]);
    }
  }
}

}  // namespace
}  // namespace weft::collector
