#pragma once

#include <array>
#include <atomic>

#include "tools/courier.hpp"

namespace weft::tools {

// All tools' background threads.
class Couriers {
 public:
  Couriers(const Roster& roster, OwnThreads& threads, uint64_t patience_millis);

  // False if memory ran out.
  [[nodiscard]] bool are_complete() const;
  Courier& of(const Context& context) { return *couriers_[context.tool]; }

  // A process that never has an event gets no thread, unless a tool wants to know of windows.
  void note_event() {
    if (events_ < kEventsBeforeStarting) start_if_safe();
  }
  void watch_windows();
  [[nodiscard]] bool are_in_use() const { return events_ > 0 || is_watching_; }

  void stop_holding_up();
  void finish(bool may_wait_for_good);

 private:
  static constexpr uint32_t kEventsBeforeStarting = 1000;

  [[nodiscard]] std::span<Courier* const> all() const {
    return std::span(couriers_).first(roster_->tools().size());
  }
  void start_if_safe();
  void start(Audience audience);
  void pass_on_switches();

  const Roster* roster_;
  OwnThreads* threads_;
  std::array<Courier*, kMaxContexts> couriers_{};
  std::atomic<uint32_t> events_ = 0;
  std::atomic<bool> is_watching_ = false;
  std::atomic<bool> is_finishing_ = false;
};

}  // namespace weft::tools
