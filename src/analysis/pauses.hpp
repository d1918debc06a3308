// When processes were recording, and when they were paused.
#pragma once

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "trace/event_stream.hpp"
#include "trace/eviction.hpp"

namespace weft::analysis {

// Walks forward through the lives of some processes. They count as paused while at least one of
// them is, and no other is recording.
class PauseSweep {
 public:
  // With an edge, it knows only the pauses before that.
  PauseSweep(const trace::Trace& trace, std::span<const trace::ProcessId> processes,
             const trace::Edge* edge = nullptr);
  PauseSweep(const PauseSweep&) = delete;
  PauseSweep& operator=(const PauseSweep&) = delete;

  // A clock that stands still in pauses. Ask in order of time.
  trace::Nanos without_pauses(trace::Nanos time);

  // These are of the time so far.
  [[nodiscard]] trace::Nanos recorded() const { return recorded_; }
  [[nodiscard]] uint64_t stretches() const { return stretches_; }
  [[nodiscard]] bool is_in_stretch() const { return is_in_stretch_; }

 private:
  struct Edge {
    trace::Nanos time;
    int alive;
    int paused;
    auto operator<=>(const Edge&) const = default;
  };

  void read_pauses_until(trace::Nanos time);
  void move_to(trace::Nanos time);

  const trace::Trace& trace_;
  const trace::Edge* eviction_edge_;
  trace::BlockReader reader_;
  trace::EventStream pauses_;
  const trace::Event* next_pause_;
  std::priority_queue<Edge, std::vector<Edge>, std::greater<>> edges_;

  trace::Nanos now_ = -trace::kTimeLimit;
  int64_t alive_ = 0;
  int64_t paused_ = 0;
  bool is_in_stretch_ = false;
  trace::Nanos time_paused_ = 0;
  trace::Nanos recorded_ = 0;
  uint64_t stretches_ = 0;
};

struct RecordedTime {
  bool has_pauses = false;
  trace::Nanos time = 0;  // in which any process was recording
  uint64_t stretches = 0;
};

RecordedTime compute_recorded_time(const trace::Trace& trace);
// For a history.
trace::PauseTotals fold_pauses(const trace::Trace& trace, const trace::Edge& edge);

}  // namespace weft::analysis
