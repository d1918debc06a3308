#include "probe/runtimes.hpp"

#include <algorithm>

#include "probe/observer.hpp"

namespace weft::probe {
namespace {

constinit std::array<std::atomic<uint64_t>, kRuntimes> delivered{};
constinit std::array<std::atomic<LastChance>, kRuntimes> last_chances{};

}  // namespace

uint64_t new_link() {
  static constinit std::atomic<uint64_t> given = 0;
  const wire::Settings* own = settings();
  return (own != nullptr ? own->first_link : 0) + kSecondLinkSeries + ++given;
}

uint32_t& WorkClaim::claims() {
  static __thread uint32_t count __attribute__((tls_model("initial-exec"))) = 0;
  return count;
}

void work_delivered(Runtime runtime, uint64_t time) {
  const Observer* observer = the_observer;
  if (observer == nullptr) return;
  delivered[static_cast<size_t>(runtime)] = time;
  for (const uint64_t other : delivered) time = other != 0 ? std::min(time, other) : time;
  observer->work_delivered(time);
}

void set_last_chance(Runtime runtime, LastChance hook) {
  last_chances[static_cast<size_t>(runtime)] = hook;
}

void give_last_chance() {
  for (const LastChance hook : last_chances) {
    if (hook != nullptr) hook();
  }
}

}  // namespace weft::probe
