// For runtimes that give a command's times through an event. It holds each event until its command
// has finished, and then records the work.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "adapters/common/device_clock.hpp"
#include "adapters/common/flusher.hpp"
#include "probe/runtimes.hpp"

namespace weft::adapter {

// The first key of a label for such work, and its last two. PendingWork fills in the last.
inline constexpr probe::Key kLaunchKey = {"launch", ValueType::kLinkIn};
inline constexpr probe::Key kSinceQueuedKey = {"since_queued_ns", ValueType::kSigned};
inline constexpr probe::Key kSinceSubmittedKey = {"since_submitted_ns", ValueType::kSigned};

class PendingWork final : Flusher::Source {
 public:
  struct Times {  // On the device's clock.
    uint64_t queued;
    uint64_t submitted;
    uint64_t start;
    uint64_t end;
  };
  enum class State : uint8_t { kWaiting, kRunning, kFinished, kFailed, kWithoutTimes };
  struct Events {
    State (*poll)(void* event, Times& times);  // It sets the times of one that has finished.
    void (*release)(void* event);
  };

  struct Queue {
    uint32_t device;  // From probe::device_id.
    uint64_t number;
    bool is_in_order;
    DeviceClock* clock;  // The device's. It must last, and is for PendingWork alone to use.
  };
  struct Command {
    void* event;
    Queue queue;
    const probe::Label* label;
    std::string name;  // If not the label's.
    std::array<uint64_t, 12> values;
    // On CLOCK_MONOTONIC.
    uint64_t call_began;
    uint64_t call_returned;
  };

  // There is one for each runtime, and it is never destroyed. Make it once the runtime has started:
  // its last flush then comes before the runtime's own handlers at exit.
  PendingWork(probe::Runtime runtime, const char* thread_name, Events events);

  // It takes over one reference to the event.
  void add(Command command);
  // Records what has finished, and lets go of those events. A thread does it at intervals.
  void fetch_finished() override;
  // Call after a wait. Once that thread has ended, as the program exits, it is what fetches work.
  void after_wait() {
    if (!has_thread_ || flusher_.has_stopped()) fetch_finished();
  }

 private:
  struct Entry {
    Command command;
    std::shared_ptr<const HostClocks> clocks;  // From before its call.
    Times times{};
    uint32_t looks_while_running = 0;
  };

  bool has_work_in_flight() override { return has_unfinished_; }
  void poll_all(std::vector<Entry>& finished);
  void record(Entry& entry, const HostClocks& now) const;

  probe::Runtime runtime_;
  Events events_;

  std::mutex added_mutex_;
  std::vector<Entry> added_;
  std::shared_ptr<const HostClocks> clocks_;

  std::timed_mutex fetching_;
  std::vector<Entry> unfinished_;
  std::atomic<bool> has_unfinished_ = false;

  Flusher flusher_;
  bool has_thread_;
};

}  // namespace weft::adapter
