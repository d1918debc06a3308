#include "probe/switches.hpp"

#include <sys/mman.h>

#include "probe/categories.hpp"
#include "probe/thread_state.hpp"
#include "wire/text.hpp"

namespace weft::probe {
namespace {

// A thread's own switch is 0, this, or the round in which it became a soloist plus kFirstRound.
constexpr uint32_t kThreadPaused = 1;
constexpr uint32_t kFirstRound = 2;
constexpr size_t kMostThreadIds = 1U << 22;  // The kernel's limit.

enum class ThreadSwitch : uint8_t { kNone, kPaused, kAlone };
__thread ThreadSwitch switch_at_fork __attribute__((tls_model("initial-exec")));

ThreadSwitch own_switch(const Connection& self) {
  const std::atomic<uint32_t>* table = self.thread_switches;
  ThreadState* thread = table != nullptr ? thread_state() : nullptr;
  if (thread == nullptr) return ThreadSwitch::kNone;
  const uint32_t own = table[thread->identity().tid % kMostThreadIds];
  if (own == kThreadPaused) return ThreadSwitch::kPaused;
  return own == self.header->control.soloists.load().round + kFirstRound ? ThreadSwitch::kAlone
                                                                         : ThreadSwitch::kNone;
}

uint64_t now() { return wire::read_ticks(use_cycle_counter); }

void tell_listener() {
  if (const SwitchListener listener = switch_listener()) listener();
}

void after_switch(std::optional<uint64_t> paused_since, uint64_t time) {
  if (paused_since) {
    if (const Writing writing(kNoteLane); writing) {
      writing->write({.op = wire::Op::kPause, .values = std::array{*paused_since, time}});
    }
  }
  tell_listener();
}

template <class Change>
void change_holds(wire::Control& control, Change change) {
  const KeepErrno keep_errno;
  const uint64_t time = now();
  after_switch(control.change_holds(time, change), time);
}

// ROCTx switches other threads by their ids. A table by id is only address space until it is used.
std::atomic<uint32_t>* switch_of(Connection& self, uint32_t tid) {
  std::atomic<uint32_t>* table = self.thread_switches;
  if (table == nullptr) {
    constexpr size_t kBytes = kMostThreadIds * sizeof *table;
    auto* made = static_cast<std::atomic<uint32_t>*>(map_wiped_on_fork(kBytes));
    if (made == nullptr) return nullptr;
    if (self.thread_switches.compare_exchange_strong(table, made)) return made + tid;
    munmap(made, kBytes);
  }
  return table + tid;
}

// Returns false if that round is over.
bool count_soloist(wire::Control& control, uint32_t round, int more) {
  for (wire::Soloists seen = control.soloists; seen.round == round;) {
    if (control.soloists.compare_exchange_weak(seen, {round, seen.count + more})) return true;
  }
  return false;
}

void set_thread_switch(wire::Control& control, std::atomic<uint32_t>& own, uint32_t wanted) {
  const auto count = [&](uint32_t state, int more) {
    if (state == kThreadPaused) control.checkers += more;
    if (state >= kFirstRound) count_soloist(control, state - kFirstRound, more);
  };
  count(wanted, 1);
  count(own.exchange(wanted), -1);
  control.publish();
}

}  // namespace

bool is_recording() {
  const Connection* self = connection();
  if (self == nullptr) return false;
  wire::Holds holds = self->header->control.holds;
  const ThreadSwitch own = own_switch(*self);
  if (own == ThreadSwitch::kAlone) holds.is_paused = false;
  return own != ThreadSwitch::kPaused && holds.allow_recording();
}

bool category_is_on(std::string_view name) { return category_named(name).is_on; }

bool category_is_on(const Label& label) { return category_of(label).is_on; }

void switch_process(bool is_on) {
  const Connection* self = connection();
  if (self == nullptr) return;
  const KeepErrno keep_errno;
  const uint64_t time = now();
  after_switch(self->header->control.set_paused(time, !is_on), time);
}

void switch_thread(uint32_t tid, bool is_on) {
  Connection* self = connection();
  ThreadState* thread = self != nullptr ? thread_state() : nullptr;
  if (thread == nullptr || tid >= kMostThreadIds) return;
  const KeepErrno keep_errno;
  std::atomic<uint32_t>* own = switch_of(*self, tid != kThisThread ? tid : thread->identity().tid);
  if (own == nullptr) return;
  wire::Control& control = self->header->control;
  const uint32_t solo = control.soloists.load().round + kFirstRound;
  const uint32_t resumed = control.holds.load().is_paused ? solo : 0;
  set_thread_switch(control, *own, is_on ? resumed : kThreadPaused);
  tell_listener();
}

void note_thread_switch() {
  const Connection* self = connection();
  switch_at_fork = self != nullptr ? own_switch(*self) : ThreadSwitch::kNone;
}

void restore_thread_switch() {
  if (switch_at_fork != ThreadSwitch::kNone)
    switch_thread(kThisThread, switch_at_fork == ThreadSwitch::kAlone);
}

void forget_thread_switches(ThreadState& thread) {
  const Connection* self = connection();
  if (self == nullptr) return;
  std::atomic<uint32_t>* table = self->thread_switches;
  if (table == nullptr) return;
  std::atomic<uint32_t>& own = table[thread.identity().tid % kMostThreadIds];
  if (own != 0) set_thread_switch(self->header->control, own, 0);
}

void switch_category(std::string_view name, bool is_on) {
  const Connection* self = connection();
  if (self == nullptr || !switch_categories(self->header->control, name, is_on)) return;
  const KeepErrno keep_errno;
  self->header->control.publish();
  tell_listener();
}

Switches switches() {
  const Connection* self = connection();
  if (self == nullptr) return {};
  const wire::Control& control = self->header->control;
  const uint32_t changes = control.changes;  // First, so that a later change is not missed.
  wire::Holds holds = control.holds;
  const bool is_on = holds.allow_recording();
  if (control.soloists.load().count > 0) holds.is_paused = false;
  if (control.starts_soon != 0) holds.is_outside_window = false;
  return {changes, holds.switches, is_on, holds.allow_recording(),
          self->thread_switches != nullptr};
}

void wait_for_change(uint32_t seen, long millis) {
  const KeepErrno keep_errno;
  const timespec timeout{.tv_sec = millis / 1000, .tv_nsec = millis % 1000 * 1'000'000};
  if (const Connection* self = connection()) {
    syscall(SYS_futex, &self->header->control.changes, FUTEX_WAIT, seen, &timeout, nullptr, 0);
  } else {
    nanosleep(&timeout, nullptr);
  }
}

void heed(uint32_t changes) {
  if (const Connection* self = connection()) self->header->control.heeded = changes;
}

std::atomic<SwitchListener>& switch_listener() {
  static constinit std::atomic<SwitchListener> listener = nullptr;
  return listener;
}

bool is_capture_range(std::string_view name) {
  const wire::Settings* given = settings();
  if (given == nullptr || given->capture_range.first == 0) return false;
  const auto& stored = given->capture_range.name;
  const std::string_view wanted(stored.data(), strnlen(stored.data(), stored.size()));
  if (!name.starts_with(wanted)) return false;
  // Reports show PyTorch's names without the ids that follow them, and users go by reports.
  name.remove_prefix(wanted.size());
  return name.empty() || name.starts_with(", seq = ") || name.starts_with(", op_id = ") ||
         (wanted == "ProfilerStep" && name.starts_with('#'));
}

bool enter_capture_range(std::string_view name) {
  Connection* self = connection();
  if (self == nullptr || !is_capture_range(name)) return false;
  const wire::CaptureRange& wanted = self->header->settings.capture_range;
  const uint64_t instance = ++self->header->control.instances_seen;
  if (instance < wanted.first || instance > wanted.last) return false;
  wire::Control& control = self->header->control;
  if (instance == wanted.last) --control.watchers;  // After it the program has its speed back.
  change_holds(control, [](wire::Holds& holds) { ++holds.ranges_open; });
  return true;
}

void leave_capture_range() {
  if (const Connection* self = connection()) {
    change_holds(self->header->control, [](wire::Holds& holds) {
      if (holds.ranges_open > 0) --holds.ranges_open;
    });
  }
}

void begin_graph_capture() {
  Connection* self = connection();
  if (self == nullptr) return;
  const KeepErrno keep_errno;
  ++self->graph_captures;
  ++self->header->control.watchers;
  self->header->control.publish();
}

void end_graph_capture() {
  Connection* self = connection();
  if (self == nullptr || self->graph_captures == 0) return;
  const KeepErrno keep_errno;
  --self->graph_captures;
  --self->header->control.watchers;
  self->header->control.publish();
}

}  // namespace weft::probe
