// steady RANGES PAUSE_MICROSECONDS: rounds of so many ranges, each followed by a pause, until it is
// killed. It prints its process id, and keeps its progress in the file "progress".
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <weft/weft.hpp>

namespace {

constexpr int kMostRounds = 1 << 20;

struct Progress {
  std::int64_t finished;
  std::int64_t round_starts[kMostRounds];  // Nanoseconds of CLOCK_MONOTONIC.
};

}  // namespace

int main(int argc, char** argv) {
  const int file = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (argc != 3 || ftruncate(file, sizeof(Progress)) != 0) return 2;
  volatile auto* progress =
      static_cast<Progress*>(mmap(nullptr, sizeof(Progress), PROT_WRITE, MAP_SHARED, file, 0));
  const int ranges = std::atoi(argv[1]);
  const int pause = std::atoi(argv[2]);
  dprintf(STDOUT_FILENO, "%d\n", getpid());

  for (volatile std::int64_t& start : progress->round_starts) {
    start = std::chrono::steady_clock::now().time_since_epoch().count();
    for (int i = 0; i < ranges; ++i) {
      {
        WEFT_SCOPE("work");
      }
      progress->finished = progress->finished + 1;
    }
    if (pause > 0) usleep(pause);
  }
  return 0;
}
