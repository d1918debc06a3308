#pragma once

#include <atomic>

#include "tools/call_table.hpp"
#include "tools/couriers.hpp"
#include "tools/device_clock.hpp"
#include "tools/program_threads.hpp"

namespace weft::tools {

// Gives one process's events their ids, shows them to the contexts that want them, and retires the
// ids. Its functions are those of probe::Observer and of weft_tool_api. It must never be destroyed.
class Session {
 public:
  // Ids follow `first_id`. For `patience_millis`, see Courier.
  Session(const Roster& roster, uint64_t first_id, uint64_t patience_millis);
  [[nodiscard]] bool is_usable() const { return couriers_.are_complete(); }
  void watch_windows() { couriers_.watch_windows(); }

  Call* begin(const probe::Seen& event);
  void end(Call& call, const probe::Seen* how);
  void mark(const probe::Seen& event);
  // A null event is one that isn't recorded, but takes a stop.
  void start(uint64_t key, const probe::Seen* event);
  void stop(uint64_t key, const probe::Seen& how);
  void span(const probe::Seen& event, const wire::SpanPlace& place);
  void work_delivered(uint64_t time);
  // Ends all that is open, and the tools with it. It shows them nothing from then on.
  void finish(bool may_wait_for_good);
  // False as long as finish() would have nothing to tell any tool.
  [[nodiscard]] bool is_in_use() const {
    return couriers_.are_in_use() && own_threads_.are_in_this_process();
  }

  bool flush(const Context& context, uint32_t device_millis);

 private:
  class Visit;

  [[nodiscard]] Audience listening() const;
  weft_tool_record select(Audience& audience, const probe::Seen& event, weft_tool_kind kind) const;
  Call* new_call(const ProgramThread& thread, bool has_id);
  Call* enter(const Visit& visit, const probe::Seen* event, weft_tool_kind kind, bool is_parent);
  void announce(Call& call, Audience audience) const;
  void leave(const Visit& visit, Call& call, const probe::Seen* how);
  void pass_on_work(const Visit& visit, const probe::Seen& event, const wire::SpanPlace& place);
  void send(Audience& audience, Parcel*& parcel, Call* call, bool may_wait);
  void drop_use(const Visit& visit, Call* call);
  void drop_hold(const Visit& visit, Call* call);
  void retire(Call& call, bool may_call);
  void wait_for_visits(const ProgramThread* self) const;
  void sweep();

  const Roster* roster_;
  OwnThreads own_threads_;
  ProgramThreads threads_;
  Couriers couriers_;

  // The steps of finish().
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> is_swept_ =
      false;  // From its start on. A visit that outstayed it does no more.
  std::atomic<bool> has_ended_all_ = false;
  Signal news_;  // Of the last, and of delivered_until_.
  std::atomic<uint64_t> delivered_until_ = 0;
  DeviceClock device_clock_;

  CallTable launches_;  // By their links.
  std::atomic<uint64_t> last_id_;
  CallTable started_ranges_;
};

}  // namespace weft::tools
