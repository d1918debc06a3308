#include "tools/couriers.hpp"

#include <algorithm>
#include <csignal>

#include "tools/pool.hpp"

namespace weft::tools {
namespace {

// A handler has its own signal blocked, unless it asked not to.
bool may_be_in_signal_handler() {
  sigset_t blocked;
  sigemptyset(&blocked);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigisemptyset(&blocked) == 0;
}

}  // namespace

Couriers::Couriers(const Roster& roster, OwnThreads& threads, uint64_t patience_millis)
    : roster_(&roster), threads_(&threads) {
  for (size_t i = 0; i < roster.tools().size(); ++i) {
    if (void* memory = allocate(sizeof(Courier))) {
      couriers_[i] = new (memory) Courier(roster, roster.tools()[i], threads, patience_millis);
    }
  }
}

bool Couriers::are_complete() const { return std::ranges::count(all(), nullptr) == 0; }

// Starting a thread calls malloc, which a handler may have interrupted. So it is done at the first
// event that is surely in none, before any event needs it.
void Couriers::start_if_safe() {
  if (++events_ < kEventsBeforeStarting && may_be_in_signal_handler()) return;
  events_ = kEventsBeforeStarting;
  start(roster_->with_records | roster_->with_retire | roster_->with_finish);
  watch_windows();
}

void Couriers::start(Audience audience) {
  roster_->for_each(audience, [&](const Context& context) { of(context).start(); });
}

void Couriers::watch_windows() {
  if (roster_->with_window == 0 || !threads_->are_in_this_process() ||
      is_watching_.exchange(true)) {
    return;
  }
  start(roster_->with_window);
  // Without it the notices still come, with the next batch.
  threads_->start<&Couriers::pass_on_switches>("weft-windows", this);
}

// A courier sleeps on a word of its own, so it can't sleep on the collector's too.
void Couriers::pass_on_switches() {
  while (!is_finishing_) {
    const uint32_t changes = probe::switches().changes;
    for (Courier* courier : all()) courier->look_at_windows();
    probe::wait_for_change(changes, 60'000);
  }
  threads_->note_end();
}

void Couriers::stop_holding_up() {
  for (Courier* courier : all()) courier->stop_holding_up();
}

void Couriers::finish(bool may_wait_for_good) {
  is_finishing_ = true;
  const Audience served =
      roster_->with_records | roster_->with_retire | roster_->with_window | roster_->with_finish;
  // One after another, so that what they print is not mixed.
  for (size_t i = 0; i < all().size(); ++i) {
    const Audience contexts = roster_->tools()[i].contexts;
    const bool has_windows = is_watching_ && (contexts & roster_->with_window) != 0;
    if ((contexts & served) == 0 || (events_ == 0 && !has_windows)) continue;
    couriers_[i]->finish();
    // A handler that calls exit() may hold a lock of libc's that the tool needs.
    couriers_[i]->wait_until_finished(may_wait_for_good && !may_be_in_signal_handler());
  }
}

}  // namespace weft::tools
