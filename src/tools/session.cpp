#include "tools/session.hpp"

#include <algorithm>

#include "probe/guards.hpp"
#include "tools/catalogue.hpp"
#include "tools/pool.hpp"
#include "tools/tool_ids.hpp"

namespace weft::tools {
namespace {

using probe::Seen;

// How long the end of the process waits for other threads to come out of tools' callbacks.
constexpr uint64_t kMillisForOtherThreads = 2000;

// A callback must not give the program a new place to be cancelled at.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

// For those that are shown a record with the call's ids.
void note_seen(std::atomic<Audience> Call::* how, Audience audience, Call& call) {
  for (Call* seen : {&call, call.parent}) {
    if (seen != nullptr && (audience & ~(seen->*how).load()) != 0) seen->*how |= audience;
  }
}

void give_ids(weft_tool_record& record, const Call& call) {
  record.id = call.id;
  record.parent_id = call.parent != nullptr ? call.parent->id : 0;
  record.thread = call.thread;
}

uint32_t narrow(uint64_t number) { return std::min<uint64_t>(number, WEFT_TOOL_NONE); }

}  // namespace

// A thread's stay in the session. finish() closes the session and then waits for those under way,
// while a visit shows itself and then looks whether it is closed. So one of them sees the other.
class Session::Visit {
 public:
  explicit Visit(Session& session) {
    if (!session.is_closed_) thread = session.threads_.calling();
    if (thread == nullptr) return;
    const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    is_nested = thread->is_inside_event(stack);
    if (!is_nested) thread->event_stack = stack;
    is_admitted_ = !session.is_closed_;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    if (thread != nullptr && !is_nested) thread->event_stack.store(0, std::memory_order_release);
  }

  explicit operator bool() const { return is_admitted_; }

  ProgramThread* thread = nullptr;
  // It comes from a callback, or from a handler that interrupted an event. The tool may then hold
  // its own locks, so it is neither called nor waited for.
  bool is_nested = false;

 private:
  bool is_admitted_ = false;
  probe::KeepErrno keep_errno_;
};

Session::Session(const Roster& roster, uint64_t first_id, uint64_t patience_millis)
    : roster_(&roster),
      threads_(own_threads_),
      couriers_(roster, own_threads_, patience_millis),
      last_id_(first_id) {
  threads_.calling();  // So that the main thread's end is noticed.
}

// What a tool does on its background thread would otherwise feed that thread without end.
Audience Session::listening() const { return Courier::is_calling() ? 0 : roster_->started(); }

// Narrows the audience to those that select the event.
weft_tool_record Session::select(Audience& audience, const Seen& event, weft_tool_kind kind) const {
  const weft_tool_record record = outline(event, kind);
  audience = roster_->selecting(audience, event.label->schema.category, name_of(event),
                                operation(record.operation));
  return record;
}

Call* Session::new_call(const ProgramThread& thread, bool has_id) {
  auto* call = create<Call>(roster_->context_count() * sizeof(Call::ForContext));
  if (call == nullptr) return nullptr;
  call->session = this;
  call->id = has_id ? ++last_id_ : 0;
  call->thread = thread.id;
  call->context_count = roster_->context_count();
  std::ranges::fill(call->for_contexts(), Call::ForContext{});
  call->uses.store(1, std::memory_order_relaxed);
  call->holds.store(1, std::memory_order_relaxed);
  call->parent = thread.innermost;
  if (call->parent != nullptr) ++call->parent->holds;
  list(call);
  return call;
}

// Any event of the program's own threads gets a Call, though that of an instant or a span has no
// id.
Call* Session::enter(const Visit& visit, const Seen* event, weft_tool_kind kind, bool is_parent) {
  couriers_.note_event();
  const bool has_id = kind == WEFT_TOOL_CALL || kind == WEFT_TOOL_RANGE;
  const Audience started = event != nullptr ? listening() : 0;
  const Audience callable = visit.is_nested || kind == WEFT_TOOL_SPAN ? 0 : roster_->with_callbacks;
  Audience audience = started & (roster_->with_records | callable);
  weft_tool_record record = audience != 0 ? select(audience, *event, kind) : weft_tool_record{};
  if (!has_id && audience == 0) return nullptr;

  Call* call = new_call(*visit.thread, has_id);
  Audience awaiting = audience & roster_->with_records;
  if (call == nullptr) {
    Parcel* none = nullptr;
    send(awaiting, none, nullptr, false);  // which counts it as dropped
    return nullptr;
  }
  if (audience != 0) {
    give_ids(record, *call);
    record.start = now();
    record.end = has_id ? 0 : record.start;
    call->parcel = pack(record, *event);
  }
  call->started = started;
  call->awaiting = awaiting;
  if (is_parent) visit.thread->open(*call);
  if (call->parcel != nullptr && (audience & callable) != 0) announce(*call, audience & callable);
  roster_->for_each(started, [&](const Context& context) {
    call->for_contexts()[context.index].tool_id = top_tool_id(context);
  });
  return call;
}

void Session::announce(Call& call, Audience audience) const {
  const Uncancellable uncancellable;
  call.entered = audience;
  note_seen(&Call::called_with_id, audience, call);
  roster_->for_each(audience, [&](const Context& context) {
    if (context.options.on_enter == nullptr) return;
    call.parcel->record.tool_id = top_tool_id(context);
    context.options.on_enter(context.options.data, &call.parcel->record,
                             &call.for_contexts()[context.index].note);
  });
}

void Session::leave(const Visit& visit, Call& call, const Seen* how) {
  if (call.parcel != nullptr && call.parcel->record.end == 0) complete(call.parcel, how, now());
  if (call.entered != 0 && !is_swept_) {
    const Uncancellable uncancellable;
    roster_->for_each(call.entered, [&](const Context& context) {
      if (context.options.on_exit == nullptr) return;
      Call::ForContext& own = call.for_contexts()[context.index];
      call.parcel->record.tool_id = own.tool_id;
      context.options.on_exit(context.options.data, &call.parcel->record, &own.note);
    });
  }
  if (!is_swept_) send(call.awaiting, call.parcel, &call, !visit.is_nested);
}

// Takes the parcel, which is null if memory ran out. It and the audience are kept up to date, so
// that the sweep can go on from here.
void Session::send(Audience& audience, Parcel*& parcel, Call* call, bool may_wait) {
  roster_->for_each(audience, [&](const Context& context) {
    Courier& courier = couriers_.of(context);
    Parcel* own = nullptr;
    if (parcel != nullptr && courier.make_room(context, may_wait)) {
      own = audience != only(context) ? copy(parcel->record) : std::exchange(parcel, nullptr);
    }
    audience &= ~only(context);
    if (own == nullptr) return courier.count_dropped(context);
    if (call != nullptr) {
      own->record.tool_id = call->for_contexts()[context.index].tool_id;
      note_seen(&Call::sent_id, only(context), *call);
    }
    courier.send(context, own);
  });
  deallocate(std::exchange(parcel, nullptr));
}

void Session::drop_use(const Visit& visit, Call* call) {
  if (call == nullptr || --call->uses > 0) return;
  Call* parent = call->parent;
  drop_hold(visit, call);
  drop_hold(visit, parent);
}

void Session::drop_hold(const Visit& visit, Call* call) {
  if (call == nullptr || --call->holds > 0 || is_swept_) return;
  retire(*call, !visit.is_nested);
  deallocate(call);
}

// A callback can end the process, and the sweep then does what is left of this.
void Session::retire(Call& call, bool may_call) {
  if (call.id == 0) return;
  roster_->for_each((call.sent_id | call.called_with_id) & roster_->with_retire,
                    [&](const Context& context) {
                      const bool was_sent = (call.sent_id & only(context)) != 0;
                      for (std::atomic<Audience>* seen : {&call.sent_id, &call.called_with_id}) {
                        seen->store(*seen & ~only(context), std::memory_order_relaxed);
                      }
                      // At once where no record is ahead of it, so that ids never pile up behind a
                      // slow tool.
                      if (may_call && !was_sent) {
                        const Uncancellable uncancellable;
                        context.options.on_retire(context.options.data, call.id);
                      } else {
                        couriers_.of(context).send_retirement(context, call.id);
                      }
                    });
}

Call* Session::begin(const Seen& event) {
  const Visit visit(*this);
  if (!visit) return nullptr;
  const bool is_call = (event.label->schema.traits & kApiCall) != 0;
  Call* call = enter(visit, &event, is_call ? WEFT_TOOL_CALL : WEFT_TOOL_RANGE, true);
  if (call == nullptr) return nullptr;
  call->key = link_of(event, ValueType::kLinkOut);
  if (call->key != 0 && launches_.add(*call)) {
    ++call->uses;
  } else {
    call->key = 0;
  }
  return call;
}

void Session::end(Call& call, const Seen* how) {
  const Visit visit(*this);
  if (!visit || call.session != this) return;
  leave(visit, call, how);
  visit.thread->close(call);
  if (call.key != 0) drop_use(visit, launches_.note_return(call));
  drop_use(visit, &call);
}

void Session::mark(const Seen& event) {
  const Visit visit(*this);
  if (!visit) return;
  const bool is_counter = (event.label->schema.traits & kCounter) != 0;
  if (Call* call = enter(visit, &event, is_counter ? WEFT_TOOL_COUNTER : WEFT_TOOL_MARK, false)) {
    leave(visit, *call, &event);
    drop_use(visit, call);
  }
}

// Handlers can start and stop ranges too, so they must not interrupt the holder of a table's lock.
void Session::start(uint64_t key, const Seen* event) {
  const Visit visit(*this);
  Call* call = visit ? enter(visit, event, WEFT_TOOL_RANGE, false) : nullptr;
  if (call == nullptr) return;
  call->key = key;
  if (const probe::Undisturbed undisturbed; started_ranges_.add(*call)) return;
  leave(visit, *call, nullptr);
  drop_use(visit, call);
}

void Session::stop(uint64_t key, const Seen& how) {
  const Visit visit(*this);
  if (!visit) return;
  Call* call = [&] {
    const probe::Undisturbed undisturbed;
    return started_ranges_.remove(key, visit.thread->id);
  }();
  if (call == nullptr) return;
  leave(visit, *call, &how);
  drop_use(visit, call);
}

void Session::span(const Seen& event, const wire::SpanPlace& place) {
  const Visit visit(*this);
  if (!visit) return;
  if (!event.is_on_named_track) return pass_on_work(visit, event, place);
  Call* call = enter(visit, &event, WEFT_TOOL_SPAN, false);
  if (call == nullptr) return;
  if (call->parcel != nullptr) {
    call->parcel->record.start = place.start;
    call->parcel->record.end = place.end;
  }
  send(call->awaiting, call->parcel, call, !visit.is_nested);
  drop_use(visit, call);
}

void Session::pass_on_work(const Visit& visit, const Seen& event, const wire::SpanPlace& place) {
  // That one only says what a queue is stuck on, and the work's own record follows.
  if (event.label->schema.role == Role::kUnfinishedSpan) return;
  couriers_.note_event();
  Call* call = launches_.use(link_of(event, ValueType::kLinkIn));
  Audience audience = (call != nullptr ? call->started : listening()) & roster_->with_records;
  weft_tool_record record = select(audience, event, WEFT_TOOL_WORK);
  if (audience != 0) {
    const uint64_t offset = place.clock == wire::Clock::kRealtime ? device_clock_.offset() : 0;
    record.start = place.start - offset;
    record.end = place.end - offset;
    record.device = narrow(place.device);
    record.queue = narrow(place.queue);
    if (call != nullptr) give_ids(record, *call);
    Parcel* parcel = pack(record, event);
    send(audience, parcel, call, !visit.is_nested);
  }
  drop_use(visit, call);
}

void Session::work_delivered(uint64_t time) {
  const Visit visit(*this);
  if (!visit) return;
  for (Call* call = launches_.remove_returned_by(time); call != nullptr;) {
    drop_use(visit, std::exchange(call, call->next_returned));
  }
  for (uint64_t known = delivered_until_;
       known < time && !delivered_until_.compare_exchange_weak(known, time);) {
  }
  news_.announce();
}

bool Session::flush(const Context& context, uint32_t device_millis) {
  const probe::KeepErrno keep_errno;
  const uint64_t last_return = launches_.last_return_time();
  const bool has_all_work =
      news_.wait_until(in_millis(Courier::is_calling() ? 0 : device_millis),
                       [&] { return delivered_until_ >= last_return || has_ended_all_; });
  return couriers_.of(context).flush(context) && has_all_work;
}

void Session::finish(bool may_wait_for_good) {
  const probe::KeepErrno keep_errno;
  if (!own_threads_.are_in_this_process()) return;
  const ProgramThread* self = threads_.calling();
  if (!is_closed_.exchange(true)) {
    couriers_.stop_holding_up();
    wait_for_visits(self);
    sweep();
    has_ended_all_ = true;
    news_.announce();
  }
  // Two threads can end the process at once.
  news_.wait_until(in_millis(2 * kMillisForOtherThreads), [&] { return has_ended_all_.load(); });
  const bool is_in_callback = Courier::is_calling() || (self != nullptr && self->event_stack != 0);
  couriers_.finish(may_wait_for_good && !is_in_callback);
}

void Session::wait_for_visits(const ProgramThread* self) const {
  const uint64_t deadline = in_millis(kMillisForOtherThreads);
  for (const ProgramThread* thread = threads_.first(); thread != nullptr; thread = thread->next) {
    while (thread != self && thread->event_stack != 0 && now() < deadline) nap(1);
  }
}

// A signal handler can end the process in the middle of any event. So this trusts no count, list or
// lock, and frees nothing that such an event has in hand.
void Session::sweep() {
  is_swept_ = true;
  const auto for_each_call = [&](const auto& visit) {
    for (void* block = next_listed(nullptr); block != nullptr; block = next_listed(block)) {
      if (Call& call = *static_cast<Call*>(block); call.session == this) visit(call);
    }
  };
  for_each_call([&](Call& call) {
    if (call.awaiting == 0) return;
    Parcel* parcel = call.parcel != nullptr ? copy(call.parcel->record) : nullptr;
    if (parcel != nullptr && parcel->record.end == 0) complete(parcel, nullptr, now());
    send(call.awaiting, parcel, &call, false);
  });
  for_each_call([&](Call& call) { retire(call, false); });
}

}  // namespace weft::tools
