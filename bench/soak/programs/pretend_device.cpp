// Plays a device's adapter. Prints its process id. Then for each line "COUNT" of input, it makes
// that many ids and prints the seconds that they took: a range around each three launches, whose
// kernels another thread finishes in a random order, some before their launch has returned.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>
#include <iostream>
#include <random>
#include <vector>
#include <weft/weft.hpp>

#include "probe/probe.hpp"
#include "wire/ticks.hpp"

namespace {

using weft::Role;
using weft::ValueType;
using weft::wire::read_clock;
namespace probe = weft::probe;

constexpr std::array<probe::Key, 1> kCallKeys = {{{"call", ValueType::kLinkOut}}};
constexpr std::array<probe::Key, 1> kWorkKeys = {{{"launch", ValueType::kLinkIn}}};
constinit const probe::Label kLaunch{{Role::kBegin, weft::kApiCall, "cuda", kCallKeys}, "launch"};
constinit const probe::Label kKernel{{Role::kSpan, weft::kSymbol, "kernel", kWorkKeys}, "_Z1fv"};
constexpr int kIdsPerRound = 10'000;

void finish_kernel(uint64_t link) {
  const uint64_t now = read_clock(CLOCK_REALTIME);
  probe::span(kKernel, {0, link % 4, weft::wire::Clock::kRealtime, now, now + 1}, {&link, 1});
}

// Returns the links of the kernels that are still to finish. A launch has none, one or three.
std::vector<uint64_t> launch_round(std::minstd_rand& random) {
  static const probe::Lane lane = probe::add_lane("calls");
  static uint64_t link = 0;
  std::vector<uint64_t> running;
  for (int ids = 0; ids < kIdsPerRound; ids += 4) {
    WEFT_SCOPE("step");
    for (int i = 0; i < 3; ++i) {
      probe::begin(lane, kLaunch, {&++link, 1});
      const auto choice = random() % 16;
      if (choice == 0) finish_kernel(link);
      if (choice < 5) running.insert(running.end(), choice < 2 ? 3 : 1, link);
      probe::end(lane);
    }
  }
  std::ranges::shuffle(running, random);
  return running;
}

void make_ids(int64_t count) {
  static std::minstd_rand random(1);
  std::future<void> device;
  for (; count > 0; count -= kIdsPerRound) {
    std::vector<uint64_t> running = launch_round(random);
    const uint64_t time = read_clock(CLOCK_MONOTONIC);
    if (device.valid()) device.wait();
    device = std::async(std::launch::async, [running = std::move(running), time] {
      std::ranges::for_each(running, finish_kernel);
      probe::work_delivered(time);
    });
  }
}

}  // namespace

int main() {
  std::cout << getpid() << '\n';  // Reading the input flushes the output.
  for (int64_t count = 0; std::cin >> count;) {
    const uint64_t start = read_clock(CLOCK_MONOTONIC);
    make_ids(count);
    std::cout << static_cast<double>(read_clock(CLOCK_MONOTONIC) - start) / 1e9 << '\n';
  }
}
