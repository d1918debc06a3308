#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <vector>

#include "probe/observer.hpp"
#include "wire/ticks.hpp"

[[noreturn]] inline void fail(const char* why) {
  std::fprintf(stderr, "play: %s\n", why);
  _exit(1);
}

template <class Condition>
void await(Condition holds) {
  for (int millis = 0; !holds(); ++millis) {
    if (millis == 20'000) fail("waited in vain");
    usleep(1000);
  }
}

// Watches as tools do, and ends the program if the adapter says too soon that work was delivered.
class DeliveryCheck {
 public:
  static void start() {
    using weft::probe::Seen;
    static constexpr weft::probe::Observer kObserver{
        .begin = [](const Seen&) -> void* { return nullptr; },
        .span =
            [](const Seen& work, const weft::wire::SpanPlace&) {
              if (work.label->schema.role == weft::Role::kSpan) ++delivered;
            },
        .work_delivered = check,
        .device = [](auto...) {}};
    weft::probe::observe(kObserver);
  }

  // For a call that has just returned, having launched this much.
  static void note_returned(size_t operations) {
    const std::scoped_lock lock(mutex);
    returns->insert(returns->end(), operations, weft::wire::read_clock(CLOCK_MONOTONIC));
  }

  // Waits until the present has been passed. Meanwhile it keeps up a load that fills no buffer.
  template <class Load>
  static void await_present(Load load) {
    const uint64_t present = weft::wire::read_clock(CLOCK_MONOTONIC);
    for (int round = 0; round < 150 && announced < present; ++round) {
      load();
      usleep(5000);
    }
    await([&] { return announced >= present; });
  }

 private:
  static void check(uint64_t time) {
    const std::scoped_lock lock(mutex);
    if (time < announced.exchange(time)) fail("the time of delivery went back");
    if (std::ranges::upper_bound(*returns, time) - returns->begin() > delivered)
      fail("work was announced before it was delivered");
  }

  static inline std::mutex mutex;
  static inline auto* const returns = new std::vector<uint64_t>;  // in use until the very end
  static inline std::atomic<ptrdiff_t> delivered = 0;
  static inline std::atomic<uint64_t> announced = 0;
};
