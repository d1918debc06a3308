#pragma once

#include <vector>

#include "trace/block_builders.hpp"

namespace weft::collector {

// Matches a lane's ends to its begins when the trace doesn't hold all of those. A range whose begin
// was dropped, or lies too deep, is hidden: it takes its own end, and leaves no row.
class LaneNesting {
 public:
  trace::Lane lane;

  // Whether the next begin or end is one for the trace, as nearly all are.
  [[nodiscard]] bool can_begin() const { return lane.open.size() < trace::kMaxDepth; }
  [[nodiscard]] bool can_end() const { return lane.open.size() > floor_; }

  void hide(uint64_t count) {
    if (count == 0) return;
    if (hidden_.empty() || can_end()) hidden_.push_back({floor_ = lane.open.size(), 0});
    hidden_.back().count += count;
    hidden_count_ += count;
  }

  // For an end when can_end() is false.
  void end_hidden(uint64_t count = 1) {
    if (hidden_.empty()) return;
    count = std::min(count, hidden_.back().count);
    hidden_count_ -= count;
    hidden_.back().count -= count;
    if (hidden_.back().count == 0) hidden_.pop_back();
    floor_ = hidden_.empty() ? 0 : hidden_.back().above;
  }

  // Gives up on all but the outer `kept` ranges, then hides as many as it takes to reach `wanted`.
  void restate(uint32_t kept, uint32_t wanted, trace::Ticks time, trace::LaneBuilder& builder) {
    while (depth() > kept) {
      if (can_end()) {
        builder.abandon(time);
      } else {
        end_hidden(depth() - kept);
      }
    }
    if (wanted > depth()) hide(wanted - depth());
  }

 private:
  struct Hidden {
    size_t above;  // how many of the trace's open ranges lie outside these
    uint64_t count;
  };
  [[nodiscard]] uint64_t depth() const { return lane.open.size() + hidden_count_; }

  std::vector<Hidden> hidden_;
  uint64_t hidden_count_ = 0;
  size_t floor_ = 0;
};

}  // namespace weft::collector
