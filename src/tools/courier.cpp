#include "tools/courier.hpp"

#include "base/problem_kinds.hpp"
#include "tools/pool.hpp"
#include "wire/text.hpp"

namespace weft::tools {
namespace {

__thread const Courier* this_courier __attribute__((tls_model("initial-exec"))) = nullptr;

uint32_t switches_before_recording() {
  const probe::Switches switches = probe::switches();
  return switches.count - static_cast<uint32_t>(switches.is_on);
}

}  // namespace

Courier::Courier(const Roster& roster, const Roster::Tool& tool, OwnThreads& threads,
                 uint64_t patience_millis)
    : roster_(&roster),
      tool_(tool),
      threads_(&threads),
      patience_millis_(patience_millis),
      switches_told_(switches_before_recording()) {}

bool Courier::is_calling() { return this_courier != nullptr; }

void Courier::start() {
  if (state_ != State::kUnstarted || !threads_->are_in_this_process()) return;
  State unstarted = State::kUnstarted;
  if (state_.compare_exchange_strong(unstarted, State::kStarted) &&
      !threads_->start<&Courier::run>("weft-tool", this)) {
    state_ = State::kFailed;
    progress_.announce();
    report("there was no room for its thread, so it got nothing until the process ended");
  }
}

void Courier::wake() {
  start();
  work_.announce();
}

void Courier::report(const char* what) const {
  wire::ShortText detail;
  probe::report_problem(problem::kToolFailures, 1, wire::join(detail, {tool_.path, ": ", what}));
}

bool Courier::wait_while_it_progresses(const auto& is_met) {
  wake();
  while (!is_met()) {
    const uint64_t batches = batches_;
    if (stalled_at_ == batches || state_ != State::kStarted || !threads_->are_in_this_process()) {
      return false;
    }
    const auto has_changed = [&] {
      return is_met() || batches_ != batches || state_ != State::kStarted;
    };
    if (!progress_.wait_until(in_millis(patience_millis_), has_changed) &&
        stalled_at_.exchange(batches) != batches) {
      report("a callback took too long to return, so the program went on without it");
    }
  }
  return true;
}

bool Courier::make_room(const Context& context, bool may_wait) {
  const Buffer& buffer = mailboxes_[context.index].buffer;
  const auto has_room = [&] { return !buffer.is_full(context) || !holds_up_; };
  if (has_room()) return true;
  if (context.options.discards != 0) return false;
  return may_wait ? wait_while_it_progresses(has_room) : stalled_at_ != batches_;
}

void Courier::send(const Context& context, Item* item) {
  Buffer& buffer = mailboxes_[context.index].buffer;
  buffer.add(item);
  if (buffer.is_due(context)) wake();
}

void Courier::send_retirement(const Context& context, uint64_t id) {
  auto* item = create<Item>();
  if (item == nullptr) return report("there was no memory to retire an id");
  item->retired_id = id;
  send(context, item);
}

bool Courier::flush(const Context& context) {
  Mailbox& mailbox = mailboxes_[context.index];
  const uint64_t ticket = ++mailbox.flushes_asked;
  return this_courier != this &&
         wait_while_it_progresses([&] { return mailbox.flushes_done >= ticket || has_finished_; });
}

void Courier::stop_holding_up() {
  holds_up_ = false;
  progress_.announce();
}

void Courier::finish() {
  const bool is_first = !is_finishing_.exchange(true);
  wake();
  work_.wake_sleepers();
  if (is_first && state_ == State::kFailed) wind_up();
}

void Courier::wait_until_finished(bool may_wait_for_good) {
  // A tool that ends the process from this thread is still inside a callback, and gets no more.
  if (this_courier == this) return;
  const auto has_finished = [&] { return has_finished_.load(); };
  if (may_wait_for_good && stalled_at_ != batches_) {
    progress_.wait_until(kNever, has_finished);
  } else {
    wait_while_it_progresses(has_finished);
  }
}

void Courier::run() {
  this_courier = this;
  while (!is_finishing_) {
    tell_of_windows();
    deliver(due());
    work_.wait_until(kNever, [&] { return is_finishing_ || due() != 0 || has_window_news(); });
  }
  wind_up();
  threads_->note_end();
}

Audience Courier::due() const {
  Audience due = 0;
  roster_->for_each(tool_.contexts, [&](const Context& context) {
    const Mailbox& mailbox = mailboxes_[context.index];
    if (mailbox.buffer.is_due(context) || mailbox.flushes_asked != mailbox.flushes_done) {
      due |= only(context);
    }
  });
  return due;
}

void Courier::deliver(Audience audience) {
  roster_->for_each(audience, [&](const Context& context) {
    Mailbox& mailbox = mailboxes_[context.index];
    const uint64_t flushes = mailbox.flushes_asked;
    mailbox.buffer.collect();
    for (bool has_more = true; has_more;) {
      has_more = mailbox.buffer.deliver_batch(context);
      if (!has_more) mailbox.flushes_done = flushes;
      ++batches_;
      progress_.announce();
    }
  });
}

bool Courier::has_window_news() const {
  return (tool_.contexts & roster_->with_window) != 0 &&
         static_cast<int32_t>(probe::switches().count - switches_told_) > 0;
}

// By their count, so that none is missed however late this comes.
void Courier::tell_of_windows() {
  if (!has_window_news()) return;
  for (const uint32_t count = probe::switches().count;
       static_cast<int32_t>(count - switches_told_) > 0; ++switches_told_) {
    switch_window();
  }
}

void Courier::switch_window() {
  is_open_ = !is_open_;
  if (is_open_) {
    ++windows_;
  } else {
    deliver(tool_.contexts);
  }
  roster_->for_each(tool_.contexts & roster_->with_window, [&](const Context& context) {
    context.options.on_window(context.options.data, windows_, static_cast<int>(is_open_));
  });
}

void Courier::wind_up() {
  tell_of_windows();
  if (is_open_) switch_window();
  deliver(tool_.contexts);
  roster_->for_each(tool_.contexts & roster_->with_finish, [](const Context& context) {
    context.options.on_finish(context.options.data);
  });
  has_finished_ = true;
  progress_.announce();
}

}  // namespace weft::tools
