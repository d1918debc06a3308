#include "adapters/common/device_clock.hpp"

#include <gtest/gtest.h>

#include <random>

namespace weft::adapter {
namespace {

// Runs commands on a clock that is this far behind the host's and drifts by some parts in a
// million. Returns how early and how late the worst of them is mapped.
std::pair<int64_t, int64_t> worst_errors(int64_t behind, int64_t drift, bool is_the_raw_clock) {
  std::mt19937 random(1);
  const auto offset_at = [&](int64_t time) { return behind + (time * drift / 1'000'000); };
  const auto clocks_at = [&](int64_t time) {
    return HostClocks{
        time, {0, is_the_raw_clock ? offset_at(time) : 777'000'000, -5'000'000, INT64_MIN / 4}};
  };
  DeviceClock clock;
  std::pair<int64_t, int64_t> worst;
  for (int64_t call = 1'000'000'000; call < 60'000'000'000;
       call += 1000 + static_cast<int64_t>(random() % 3'000'000)) {
    const int64_t queued = call + 500 + static_cast<int64_t>(random() % 2000);
    const int64_t start = queued + 5000;
    const HostClocks now = clocks_at(call + 30'000'000);
    clock.learn(queued - offset_at(queued), call, queued + 1000, now);
    const int64_t error =
        clock.to_host(start - offset_at(start), clocks_at(call - 10'000'000), now) - start;
    worst = {std::max(worst.first, -error), std::max(worst.second, error)};
  }
  return worst;
}

TEST(DeviceClock, FollowsAClockOfTheHostsThoughItDrifts) {
  for (const int64_t drift : {0, 20, -400}) {
    const auto [early, late] = worst_errors(258'000'000, drift, true);
    EXPECT_LE(std::max(early, late), 100) << drift;
  }
}

TEST(DeviceClock, PutsAnyOtherNeitherLateNorBeforeItsCall) {
  for (const int64_t drift : {0, 30, -30}) {
    const auto [early, late] = worst_errors(-123'456'789'000, drift, false);
    EXPECT_LE(early, 2510) << drift;
    EXPECT_LE(late, 0) << drift;
  }
}

}  // namespace
}  // namespace weft::adapter
