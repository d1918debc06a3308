// What decides whether a process records. The collector and the program both change it, and neither
// holds a lock.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>

namespace weft::wire {

// One byte for each category, which is all that an annotation reads while it is not recorded.
enum class Gate : uint8_t {
  kShut = 0,
  kOpen,  // Nothing is unusual, so the quick way will do.
  kAsk,   // The general way decides.
};
inline constexpr uint32_t kGates = 1024;
inline constexpr uint32_t kSharedGate = kGates - 1;  // For all further categories.

// A process records while nothing holds it back.
struct Holds {
  bool is_paused : 1 = false;  // by --paused, weft ctl or the program
  bool is_outside_window : 1 = false;
  bool needs_range : 1 = false;  // It records only inside the range of --capture-range.
  bool has_ended : 1 = false;
  uint32_t ranges_open : 28 = 0;
  uint32_t switches = 0;  // How often recording has started or stopped.

  [[nodiscard]] bool allow_recording() const {
    return !is_paused && !is_outside_window && !has_ended && (!needs_range || ranges_open > 0);
  }
};
static_assert(std::atomic<Holds>::is_always_lock_free);

// The threads that record though their process is paused. Its next pause or resume ends the round.
struct Soloists {
  uint32_t round = 0;
  uint32_t count = 0;
};

struct Control {
  std::array<std::atomic<Gate>, kGates> gates;

  alignas(64) std::atomic<Holds> holds;
  std::atomic<uint64_t> paused_since;  // In ticks; 0 while it records.
  std::atomic<Soloists> soloists;
  std::atomic<uint32_t> checkers;     // Reasons to look at each event that is recorded,
  std::atomic<uint32_t> watchers;     // and at each that is not.
  std::atomic<uint8_t> starts_soon;   // A window is about to open.
  std::atomic<uint32_t> orders;       // Counts the pauses and resumes of `weft ctl`.
  std::atomic<uint32_t> changes;      // Counts those to anything here. Adapters sleep on it.
  std::atomic<uint32_t> heeded;       // The last that a device adapter has acted on; 0 without one.
  std::atomic<uint64_t> filters_met;  // A bit for each of Settings::categories that named one.
  std::atomic<uint64_t> instances_seen;  // Of the capture range.
  std::atomic<uint32_t> categories;
  std::array<std::atomic<uint8_t>, kGates> is_off;

  // If that ends a pause, returns when it began. Whoever ends one puts it in the trace.
  template <class Change>
  std::optional<uint64_t> change_holds(uint64_t now, Change change) {
    // Events ask meanwhile, so none goes by a gate that disagrees with the holds.
    ++watchers;
    set_gates();
    Holds before = holds;
    Holds after;
    do {
      change(after = before);
      after.switches += static_cast<uint32_t>(after.allow_recording() != before.allow_recording());
    } while (!holds.compare_exchange_weak(before, after));
    const bool has_switched = after.switches != before.switches;
    const uint64_t since =
        has_switched ? paused_since.exchange(after.allow_recording() ? 0 : now) : 0;
    --watchers;
    publish();
    return since != 0 && after.allow_recording() ? std::optional(since) : std::nullopt;
  }

  std::optional<uint64_t> set_paused(uint64_t now, bool is_paused) {
    soloists = Soloists{soloists.load().round + 1};
    return change_holds(now, [=](Holds& changed) { changed.is_paused = is_paused; });
  }

  void end() {
    change_holds(0, [](Holds& changed) { changed.has_ended = true; });
  }

  // Call after any change. If several overlap, whoever writes last has seen them all.
  void publish() {
    uint32_t seen = ++changes;
    for (int attempt = 0; attempt < 100; ++attempt) {  // A stray write must not keep it here.
      set_gates();
      if (changes == seen) break;
      seen = changes;
    }
    syscall(SYS_futex, &changes, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }

 private:
  void set_gates() {
    const Holds now = holds;
    const bool is_watched = !now.has_ended && (watchers > 0 || soloists.load().count > 0);
    const Gate off = is_watched ? Gate::kAsk : Gate::kShut;
    const Gate usual = is_watched || checkers > 0 ? Gate::kAsk : Gate::kOpen;
    const Gate on = now.allow_recording() ? usual : off;
    const uint32_t used = std::min<uint32_t>(categories, kSharedGate);
    for (uint32_t gate = 0; gate < used; ++gate) {
      gates[gate].store(is_off[gate] != 0 ? off : on, std::memory_order_relaxed);
    }
    gates[kSharedGate] = on == Gate::kShut ? on : Gate::kAsk;
  }
};

}  // namespace weft::wire
