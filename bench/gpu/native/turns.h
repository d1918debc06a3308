// The worker's side of the protocol in harness/worker.py.

#pragma once

#include <unistd.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <map>
#include <string>

namespace gpu_bench {

using Step = std::function<void()>;
using StepFactories = std::map<std::string, std::function<Step()>>;

// Answers each request, "TASK STEPS", with the nanoseconds that every step took, until the harness
// closes the channel. A task is set up on first use, so the GPU is only touched during a turn.
inline void ServeTurns(const std::string& channel, const StepFactories& factories) {
  std::ifstream requests(channel + "/requests");
  std::ofstream replies(channel + "/replies");
  replies << getpid() << std::endl;

  std::map<std::string, Step> steps;
  std::string task;
  int count = 0;
  while (requests >> task >> count) {
    Step& step = steps[task];
    if (!step) step = factories.at(task)();
    for (int i = 0; i < count; ++i) {
      const auto start = std::chrono::steady_clock::now();
      step();
      replies << std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() << ' ';
    }
    replies << std::endl;
  }
}

}  // namespace gpu_bench
