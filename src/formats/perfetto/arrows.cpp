#include "formats/perfetto/arrows.hpp"

#include <algorithm>

namespace weft::formats::perfetto {
namespace {

constexpr uint64_t kAnyProcess = UINT64_MAX;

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

void FlowMatcher::clear() {
  waiting_ = {};
  arrows_waiting_ = 0;
}

void FlowMatcher::take_in(const Flow& flow, Arrows& arrows) {
  const auto found = waiting_.find(flow);
  if (found == waiting_.end()) return;
  arrows.ending.insert(arrows.ending.end(), found->second.begin(), found->second.end());
  arrows_waiting_ -= found->second.size();
  waiting_.erase(found);
}

void FlowMatcher::send_out(const Flow& flow, Arrows& arrows) {
  if (arrows_waiting_ >= most_waiting_) forget_older_half();
  waiting_[flow].push_back(next_arrow_);
  ++arrows_waiting_;
  arrows.passing.push_back(next_arrow_++);
}

void FlowMatcher::forget_older_half() {
  std::vector<uint64_t> all;
  all.reserve(arrows_waiting_);
  for (const auto& [flow, arrows] : waiting_) all.insert(all.end(), arrows.begin(), arrows.end());
  const auto oldest_kept = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, oldest_kept);
  for (auto& [flow, arrows] : waiting_) {
    std::erase_if(arrows, [&](uint64_t arrow) { return arrow < *oldest_kept; });
  }
  erase_if(waiting_, [](const auto& entry) { return entry.second.empty(); });
  arrows_waiting_ -= all.size() / 2;
  forgotten_ += all.size() / 2;
}

}  // namespace weft::formats::perfetto
