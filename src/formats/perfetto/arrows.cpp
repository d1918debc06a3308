#include "formats/perfetto/arrows.hpp"

#include <algorithm>

namespace weft::formats::perfetto {
namespace {

constexpr uint64_t kAnyProcess = UINT64_MAX;
constexpr uint64_t kRunLength = 1U << 20;

}  // namespace

FlowReach flow_reach(const trace::Trace& trace) {
  const auto has = [&](ValueType type) {
    return std::ranges::find(trace.keys, type, &trace::Key::type) != trace.keys.end();
  };
  if (has(ValueType::kGlobalFlowOut)) return FlowReach::kTrace;
  return has(ValueType::kFlowOut) ? FlowReach::kProcess : FlowReach::kNone;
}

void FlowMatcher::match(const trace::Event& event, Arrows& arrows) {
  const std::span<const uint64_t> values = event.values();
  const std::vector<trace::KeyId>& keys = trace_.schema(event.label).keys;
  const uint64_t process = index_of(trace_.tracks[event.track].process);
  // The ins come first, so that an event with both passes the flow on.
  for (size_t i = 0; i < values.size(); ++i) {
    const ValueType type = trace_.keys[keys[i]].type;
    if (type == ValueType::kFlowIn) take_in({process, values[i]}, arrows);
    if (type == ValueType::kGlobalFlowIn) take_in({kAnyProcess, values[i]}, arrows);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const ValueType type = trace_.keys[keys[i]].type;
    if (type == ValueType::kFlowOut) send_out({process, values[i]}, arrows);
    if (type == ValueType::kGlobalFlowOut) send_out({kAnyProcess, values[i]}, arrows);
  }
}

void FlowMatcher::clear() { waiting_ = {}; }

void FlowMatcher::take_in(const Flow& flow, Arrows& arrows) {
  const auto found = waiting_.find(flow);
  if (found == waiting_.end()) return;
  const uint64_t next = found->second;
  for (uint64_t id = next - (next % kRunLength); id < next; ++id) arrows.ending.push_back(id);
  waiting_.erase(found);
}

void FlowMatcher::send_out(const Flow& flow, Arrows& arrows) {
  if (waiting_.size() >= most_waiting_) forget_older_half();
  uint64_t& next = waiting_[flow];
  if (next == 0 || next % kRunLength == kRunLength - 1) {
    forgotten_ += next % kRunLength;
    next = std::exchange(next_run_, next_run_ + kRunLength);
  }
  arrows.passing.push_back(next++);
}

void FlowMatcher::forget_older_half() {
  std::vector<uint64_t> runs;
  runs.reserve(waiting_.size());
  for (const auto& [flow, next] : waiting_) runs.push_back(next);
  const auto oldest_kept = runs.begin() + (std::ssize(runs) / 2);
  std::ranges::nth_element(runs, oldest_kept);
  for (const uint64_t next : std::span(runs.begin(), oldest_kept)) forgotten_ += next % kRunLength;
  erase_if(waiting_, [&](const auto& entry) { return entry.second < *oldest_kept; });
}

}  // namespace weft::formats::perfetto
