// Work that must not hold up the draining.
#pragma once

#include <sched.h>

#include <future>
#include <system_error>

namespace weft::collector {

// If there is no room for a thread, the work is done when its result is asked for.
auto in_background(auto work) {
  try {
    return std::async(std::launch::async, [work] {
      // It still gets its share of a core, but doesn't push the program's threads aside on waking.
      const sched_param none{};
      sched_setscheduler(0, SCHED_BATCH, &none);
      return work();
    });
  } catch (const std::system_error&) {
    return std::async(std::launch::deferred, work);
  }
}

// Whether there is a result to ask for.
template <class Result>
bool has_finished(const std::future<Result>& work) {
  return work.valid() && work.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

}  // namespace weft::collector
