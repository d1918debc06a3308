#include "collector/switchboard.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "wire/ticks.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// What a device's runtime gets to switch its tracing on before a window opens.
constexpr nanoseconds kNotice = 250ms;
// A coarse clock, or the CPU time of a process that sleeps, can stay just short of an edge.
constexpr nanoseconds kShortestSleep = 100us;
// The wall clock can be set, and the host suspended.
constexpr nanoseconds kLongestSleep = 100ms;
// The command starts when it has been loaded, and connects. If nothing has by then, it may be one
// that can't be followed, and its exec is the start.
constexpr nanoseconds kLongestLoad = 100ms;

Schedule::ReadClock clocks_of(pid_t pid) {
  clockid_t cpu_time = 0;
  const bool exists = clock_getcpuclockid(pid, &cpu_time) == 0;
  return [=](clockid_t clock) {
    if (clock != CLOCK_PROCESS_CPUTIME_ID) return nanoseconds(wire::read_clock(clock));
    return nanoseconds(exists ? wire::read_clock(cpu_time) : 0);
  };
}

// A thread with a short time slice runs as soon as it wakes, and doesn't wait some milliseconds for
// a busy one's to end. It takes no privilege. Kernels before 6.12 ignore it.
void ask_for_short_slices() {
  struct {  // The kernel's sched_attr, which older C libraries lack.
    uint32_t size = 48;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t slice_ns = 100'000;
    std::array<uint64_t, 2> unused{};
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool opens_soon(const Schedule::State& state) {
  return !state.is_open && state.until_edge && *state.until_edge <= kNotice;
}

nanoseconds sleep_for(const Schedule::State& state) {
  const nanoseconds until = state.until_edge.value_or(nanoseconds::max());
  return std::clamp(state.is_open || until <= kNotice ? until : until - kNotice, kShortestSleep,
                    kLongestSleep);
}

}  // namespace

Switchboard::Switchboard(const Steering& steering, bool use_cycle_counter)
    : windows_(steering.windows),
      is_by_process_(std::ranges::find(windows_, CLOCK_PROCESS_CPUTIME_ID, &Window::clock) !=
                     windows_.end()),
      use_cycle_counter_(use_cycle_counter),
      is_paused_(steering.starts_paused) {}

void Switchboard::run() {
  if (windows_.empty() || thread_.joinable()) return;
  if (!is_by_process_ && !shared_schedule_) {
    shared_schedule_.emplace(windows_, clocks_of(0));
    loaded_by_ = std::chrono::steady_clock::now() + kLongestLoad;
  }
  is_resting_ = false;
  thread_ = std::thread([this] {
    ask_for_short_slices();
    for (std::unique_lock lock(mutex_); !is_resting_;) wake_.wait_for(lock, follow_windows());
  });
}

void Switchboard::rest() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_resting_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Switchboard::meet(pid_t pid) {
  const std::scoped_lock lock(mutex_);
  processes_[pid].unattached_since = now();
}

void Switchboard::attach(pid_t pid, wire::Header& header, const wire::Hello& hello) {
  const wire::Settings& settings = header.settings;
  wire::Control& control = header.control;
  const bool needs_range = settings.capture_range.first != 0;
  control.watchers = static_cast<uint32_t>(needs_range);
  control.checkers = static_cast<uint32_t>(needs_range || settings.metrics != 0 ||
                                           settings.tools[0] != '\0' || !use_cycle_counter_);

  const std::scoped_lock lock(mutex_);
  Process& process = processes_[pid];
  process.control = &control;
  process.must_heed = 0;
  if (is_by_process_ && !process.schedule) {
    process.schedule.emplace(windows_, clocks_of(pid));
    wake_.notify_one();
  }
  if (shared_schedule_ && std::chrono::steady_clock::now() < std::exchange(loaded_by_, {})) {
    shared_schedule_.emplace(windows_, clocks_of(0));
    wake_.notify_one();
  }
  std::optional<Schedule>& schedule = is_by_process_ ? process.schedule : shared_schedule_;
  const Schedule::State window = schedule ? schedule->look() : Schedule::State{.is_open = true};
  // The child of a fork takes after its parent, unless `weft ctl` has spoken since.
  const wire::Holds holds{.is_paused = hello.orders == orders_ ? hello.was_paused != 0 : is_paused_,
                          .is_outside_window = !window.is_open,
                          .needs_range = needs_range};
  control.holds = holds;
  control.orders = orders_;
  control.starts_soon = static_cast<uint8_t>(opens_soon(window));
  if (!holds.allow_recording()) control.paused_since = process.unattached_since;
}

void Switchboard::detach(pid_t pid) {
  const std::scoped_lock lock(mutex_);
  const auto found = processes_.find(pid);
  if (found == processes_.end() || found->second.control == nullptr) return;
  wire::Control& control = *std::exchange(found->second.control, nullptr);
  const uint64_t time = found->second.unattached_since = now();
  if (const uint64_t since = control.paused_since.exchange(0)) note_pause(pid, since, time);
}

void Switchboard::forget(pid_t pid) {
  const std::scoped_lock lock(mutex_);
  processes_.erase(pid);
}

void Switchboard::set_paused(bool is_paused) {
  const std::scoped_lock lock(mutex_);
  is_paused_ = is_paused;
  ++orders_;
  for (auto& [pid, process] : processes_) {
    if (process.control == nullptr) continue;
    const uint64_t time = now();
    note_pause(pid, process.control->set_paused(time, is_paused), time);
    process.control->orders = orders_;
    process.must_heed = process.control->changes;
  }
}

bool Switchboard::is_heeded() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(processes_, [](const auto& entry) {
    const Process& process = entry.second;
    const uint32_t heeded = process.control != nullptr ? process.control->heeded.load() : 0;
    return heeded == 0 || static_cast<int32_t>(heeded - process.must_heed) >= 0;
  });
}

std::vector<Switchboard::Pause> Switchboard::take_pauses() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(pauses_, {});
}

Switchboard::Status Switchboard::status() const {
  const auto state_of = [](wire::Holds holds) {
    if (holds.allow_recording()) return "recording";
    if (holds.is_paused) return "paused";
    return holds.is_outside_window ? "outside the windows" : "outside the capture range";
  };
  const std::scoped_lock lock(mutex_);
  Status status{.state = state_of({.is_paused = is_paused_})};
  for (const auto& [pid, process] : processes_) {
    if (process.control == nullptr) continue;
    const wire::Holds holds = process.control->holds;
    if (status.recording == 0) status.state = state_of(holds);
    ++status.processes;
    status.recording += static_cast<size_t>(holds.allow_recording());
  }
  return status;
}

uint64_t Switchboard::now() const { return wire::read_ticks(use_cycle_counter_); }

void Switchboard::note_pause(pid_t pid, std::optional<uint64_t> start, uint64_t end) {
  if (start) pauses_.push_back({pid, *start, end});
}

void Switchboard::follow(pid_t pid, const Process& process, const Schedule::State& state) {
  wire::Control& control = *process.control;
  const auto is_soon = static_cast<uint8_t>(opens_soon(state));
  if (control.holds.load().is_outside_window != state.is_open && control.starts_soon == is_soon)
    return;
  if (is_soon != 0) control.starts_soon = is_soon;  // In this order devices are needed throughout.
  const uint64_t time = now();
  note_pause(pid,
             control.change_holds(
                 time, [&](wire::Holds& holds) { holds.is_outside_window = !state.is_open; }),
             time);
  control.starts_soon = is_soon;
}

// Returns how long it may sleep.
nanoseconds Switchboard::follow_windows() {
  const Schedule::State shared = shared_schedule_ ? shared_schedule_->look() : Schedule::State();
  nanoseconds sleep = sleep_for(shared);
  for (auto& [pid, process] : processes_) {
    if (process.control == nullptr) continue;
    const Schedule::State state = process.schedule ? process.schedule->look() : shared;
    follow(pid, process, state);
    sleep = std::min(sleep, sleep_for(state));
  }
  return sleep;
}

}  // namespace weft::collector
