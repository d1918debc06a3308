// What the workloads share: their command line, a source of random numbers and the timing.
#pragma once

#include <barrier>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace bench {

// SplitMix64. Every build of a workload draws the same numbers and so does the same work.
class Random {
 public:
  [[gnu::always_inline, gnu::no_instrument_function]] std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  std::uint64_t state_ = 0;
};

struct Workload {
  std::string_view name;
  // Makes exactly this many ranges, which is a multiple of three.
  void (*run)(std::int64_t ranges);
};

inline void time_on_threads(const Workload& workload, std::int64_t ranges, int thread_count) {
  // A tracer sets a thread up at its first range, and that is no part of a range's cost.
  constexpr std::int64_t kWarmUpRanges = 3;
  const std::int64_t timed_ranges = (ranges + 2) / 3 * 3;

  std::vector<double> nanoseconds(thread_count);
  std::barrier all_warm(thread_count);
  std::vector<std::jthread> threads;
  for (double& elapsed : nanoseconds) {
    threads.emplace_back([&] {
      workload.run(kWarmUpRanges);
      all_warm.arrive_and_wait();
      const auto start = std::chrono::steady_clock::now();
      workload.run(timed_ranges);
      const auto end = std::chrono::steady_clock::now();
      elapsed = std::chrono::duration<double, std::nano>(end - start).count();
    });
  }
  threads.clear();

  const double total = std::accumulate(nanoseconds.begin(), nanoseconds.end(), 0.0);
  std::printf("ranges=%lld ns_per_range=%.4f\n",
              static_cast<long long>((timed_ranges + kWarmUpRanges) * thread_count),
              total / static_cast<double>(timed_ranges * thread_count));
}

inline int run_chosen(std::span<const Workload> workloads, int argc, char** argv) {
  for (const Workload& workload : workloads) {
    if (argc == 4 && workload.name == argv[1]) {
      time_on_threads(workload, std::atoll(argv[2]), std::atoi(argv[3]));
      return 0;
    }
  }
  std::fprintf(stderr, "usage: %s WORKLOAD RANGES_PER_THREAD THREADS\n", argv[0]);
  return 2;
}

}  // namespace bench
