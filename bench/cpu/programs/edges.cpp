// Usage: edges CLOCK_ID SECONDS
//
// Prints the clock's tick, then each time at which it finds that recording has started or stopped:
// all in milliseconds of that clock, since main began.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const clockid_t clock = std::atoi(argv[1]);
  const auto millis = [&](auto read) {
    timespec time{};
    read(clock, &time);
    return (static_cast<long double>(time.tv_sec) * 1e3L) + (time.tv_nsec / 1e6L);
  };
  const long double start = millis(clock_gettime);
  const long double end = start + (1000 * std::atof(argv[2]));
  std::vector<long double> edges;
  edges.reserve(1000);
  for (long double now = start; now < end; now = millis(clock_gettime)) {
    WEFT_SCOPE("work");
    if (weft_is_recording() != static_cast<int>(edges.size() % 2)) {
      edges.push_back(millis(clock_gettime) - start);
    }
  }
  // The kernel adds up another process's CPU time at the scheduler's ticks, as it does coarse time.
  timespec tick{};
  clock_getres(clock == CLOCK_PROCESS_CPUTIME_ID ? CLOCK_MONOTONIC_COARSE : clock, &tick);
  std::printf("%f\n", static_cast<double>(tick.tv_nsec) / 1e6);
  for (const long double edge : edges) std::printf("%Lf\n", edge);
}
