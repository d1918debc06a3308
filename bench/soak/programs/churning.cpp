// A server at its worst for a tracer. Prints its process id. Then for each line "ANYTHING COUNT" of
// input it serves that many requests and prints the seconds that the slowest took. Each request has
// a name of its own, every 100th starts a thread, and every 5,000th a process.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <thread>
#include <weft/weft.hpp>

namespace {

using Clock = std::chrono::steady_clock;

void work() {
  for (int step = 0; step < 50; ++step) {
    WEFT_SCOPE("step");
  }
}

Clock::duration serve(std::int64_t number) {
  if (number % 100 == 0) std::thread(work).join();
  if (number % 5000 == 0) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    waitpid(child, nullptr, 0);
  }
  const auto start = Clock::now();
  {
    const std::string name = "request " + std::to_string(number);
    WEFT_SCOPE(name.c_str());
    work();
    while (Clock::now() - start < std::chrono::microseconds(10)) {
    }
  }
  return Clock::now() - start;
}

}  // namespace

int main() {
  std::cout << getpid() << '\n';  // Reading the input flushes the output.
  std::int64_t served = 0;
  std::string ignored;
  for (std::int64_t count = 0; std::cin >> ignored >> count;) {
    Clock::duration slowest{};
    for (; count > 0; --count) slowest = std::max(slowest, serve(served++));
    std::cout << std::chrono::duration<double>(slowest).count() << '\n';
  }
  return 0;
}
