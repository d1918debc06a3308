#include "adapters/common/pending_work.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"
#include "wire/ticks.hpp"

namespace weft::adapter {
namespace {

using namespace std::chrono_literals;

PendingWork* the_one = nullptr;

constinit const probe::Label kStuck{{Role::kUnfinishedSpan, kSymbol, "kernel", {&kLaunchKey, 1}}};

// Releasing an event can run the program's callbacks, and those can call the runtime.
thread_local bool is_fetching = false;

}  // namespace

PendingWork::PendingWork(probe::Runtime runtime, const char* thread_name, Events events)
    : runtime_(runtime),
      events_(events),
      clocks_(std::make_shared<HostClocks>(HostClocks::read())),
      flusher_(*this) {
  the_one = this;
  probe::work_delivered(runtime, clocks_->time);
  has_thread_ = flusher_.start(thread_name);
  std::ignore = std::atexit(
      [] { the_one->has_thread_ ? the_one->flusher_.flush_all(true) : the_one->fetch_finished(); });
  if (has_thread_) probe::set_last_chance(runtime, [] { the_one->flusher_.flush_all(false); });
}

void PendingWork::add(Command command) {
  const std::scoped_lock lock(added_mutex_);
  added_.push_back({std::move(command), clocks_});
}

void PendingWork::fetch_finished() {
  // Whoever has the lock may be waiting for one of the runtime's, which this thread holds.
  if (is_fetching || !fetching_.try_lock_for(100ms)) return;
  const std::unique_lock lock(fetching_, std::adopt_lock);
  const probe::KeepErrno keep_errno;
  const probe::WorkClaim
      claim;  // These calls are Weft's own, should a runtime below be traced too.
  is_fetching = true;

  uint64_t delivered = wire::read_clock(CLOCK_MONOTONIC);
  std::vector<Entry> finished;
  poll_all(finished);
  const auto now = std::make_shared<const HostClocks>(HostClocks::read());
  // All of them first, so that one offset serves the whole batch.
  for (const Entry& entry : finished) {
    const Command& command = entry.command;
    command.queue.clock->learn(static_cast<int64_t>(entry.times.queued),
                               static_cast<int64_t>(command.call_began),
                               static_cast<int64_t>(command.call_returned), *now);
  }
  for (Entry& entry : finished) record(entry, *now);
  for (const Entry& entry : unfinished_)
    delivered = std::min(delivered, entry.command.call_returned);
  probe::work_delivered(runtime_, delivered);

  has_unfinished_ = !unfinished_.empty();
  is_fetching = false;
  const std::scoped_lock adding(added_mutex_);
  clocks_ = now;
}

void PendingWork::poll_all(std::vector<Entry>& finished) {
  std::unique_lock adding(added_mutex_);
  std::vector<Entry> added = std::exchange(added_, {});
  added_.reserve(added.size());
  adding.unlock();
  std::ranges::move(added, std::back_inserter(unfinished_));

  std::vector<uint64_t> held_up;  // Queues on which nothing later can have finished.
  size_t kept = 0;
  for (Entry& entry : unfinished_) {
    const Command& command = entry.command;
    const bool is_held_up = std::ranges::find(held_up, command.queue.number) != held_up.end();
    const State state = is_held_up ? State::kWaiting : events_.poll(command.event, entry.times);
    if (state == State::kWaiting || state == State::kRunning) {
      if (!is_held_up && command.queue.is_in_order) held_up.push_back(command.queue.number);
      if (state == State::kRunning && ++entry.looks_while_running == 2 &&
          (command.label->schema.traits & kSymbol) != 0) {
        const uint64_t time = wire::read_clock(CLOCK_MONOTONIC);
        probe::span(
            kStuck,
            {command.queue.device, command.queue.number, wire::Clock::kMonotonic, time, time},
            std::span(command.values).first(1), command.name);
      }
      if (&entry != &unfinished_[kept]) unfinished_[kept] = std::move(entry);
      ++kept;
      continue;
    }
    events_.release(command.event);
    if (state == State::kFinished) {
      finished.push_back(std::move(entry));
    } else {
      probe::report_problem(
          problem::kLostDeviceRecords, 1,
          state == State::kFailed ? "the commands failed" : "the runtime gave no times for them");
    }
  }
  unfinished_.resize(kept);
}

void PendingWork::record(Entry& entry, const HostClocks& now) const {
  Command& command = entry.command;
  const Times& times = entry.times;
  const auto on_host = [&](uint64_t time) {
    return static_cast<uint64_t>(
        command.queue.clock->to_host(static_cast<int64_t>(time), *entry.clocks, now));
  };
  const auto values = std::span(command.values).first(command.label->schema.keys.size());
  values[values.size() - 2] = times.start - times.queued;
  values[values.size() - 1] = times.start - times.submitted;
  probe::span(*command.label,
              {command.queue.device, command.queue.number, wire::Clock::kMonotonic,
               on_host(times.start), on_host(times.end)},
              values, command.name);
}

}  // namespace weft::adapter
