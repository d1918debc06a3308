#pragma once

#include <array>
#include <atomic>

#include "probe/switches.hpp"
#include "tools/buffer.hpp"
#include "tools/own_threads.hpp"
#include "tools/waiting.hpp"

namespace weft::tools {

// A tool's background thread, and the buffers that it empties. Each tool has its own, so that its
// callbacks never run at once, and a slow tool costs no other a record.
class Courier {
 public:
  // A tool that takes longer than `patience_millis` over one batch is not waited for.
  Courier(const Roster& roster, const Roster::Tool& tool, OwnThreads& threads,
          uint64_t patience_millis);

  // The thread is otherwise started when it is first needed.
  void start();
  // Whether the caller is any tool's background thread.
  static bool is_calling();

  // Whether to send a record or drop it. A caller that may not wait overfills a lossless buffer.
  bool make_room(const Context& context, bool may_wait);
  void send(const Context& context, Item* item);
  void count_dropped(const Context& context) { mailboxes_[context.index].buffer.count_dropped(); }
  void send_retirement(const Context& context, uint64_t id);
  bool flush(const Context& context);
  void look_at_windows() { work_.announce(); }

  // From now on nobody waits for room.
  void stop_holding_up();
  // Has the thread deliver what is left, and call on_finish.
  void finish();
  void wait_until_finished(bool may_wait_for_good);

 private:
  enum class State : uint8_t { kUnstarted, kStarted, kFailed };

  struct Mailbox {
    Buffer buffer;
    std::atomic<uint64_t> flushes_asked = 0;
    std::atomic<uint64_t> flushes_done = 0;
  };

  void run();
  void wake();
  [[nodiscard]] Audience due() const;
  [[nodiscard]] bool has_window_news() const;
  void deliver(Audience audience);
  void tell_of_windows();
  void switch_window();
  void wind_up();
  bool wait_while_it_progresses(const auto& is_met);
  void report(const char* what) const;

  const Roster* roster_;
  Roster::Tool tool_;
  OwnThreads* threads_;
  uint64_t patience_millis_;

  std::atomic<State> state_ = State::kUnstarted;
  Signal work_;
  Signal progress_;
  std::atomic<uint64_t> batches_ = 0;
  std::atomic<uint64_t> stalled_at_ = UINT64_MAX;  // The count of batches when patience ran out.
  std::atomic<bool> holds_up_ = true;
  std::atomic<bool> is_finishing_ = false;
  std::atomic<bool> has_finished_ = false;

  // The thread's own. It takes the process to have been off, one switch before it was found on.
  uint32_t switches_told_;
  uint32_t windows_ = 0;
  bool is_open_ = false;

  std::array<Mailbox, kMaxContexts> mailboxes_;
};

}  // namespace weft::tools
