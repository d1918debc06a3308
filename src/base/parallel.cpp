#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace weft {

size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || core != sched_getcpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

void parallel_for(size_t tasks, size_t workers, const std::function<void(size_t, size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t worker) {
    for (size_t index = next++; index < tasks; index = next++) task(index, worker);
  };
  std::vector<std::future<void>> helpers;
  for (size_t worker = 1; worker < std::min(workers, tasks); ++worker) {
    try {
      helpers.push_back(std::async(std::launch::async, work, worker));
    } catch (const std::system_error&) {
      break;  // At a limit on threads, those that did start share the work.
    }
  }
  work(0);
  for (auto& helper : helpers) helper.get();
}

}  // namespace weft
