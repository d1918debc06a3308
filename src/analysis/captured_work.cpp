#include "analysis/captured_work.hpp"

#include <algorithm>

#include "analysis/distribution.hpp"
#include "base/captured_path.hpp"

namespace weft::analysis {
namespace {

constexpr size_t kMostParsed = 1U << 14;

}  // namespace

CapturedRanges::CapturedRanges(const trace::Trace& trace) : trace_(&trace) {
  if (std::ranges::find(trace.keys, kCapturedInKey, &trace::Key::name) == trace.keys.end()) return;
  auto labels = std::make_shared<Labels>();
  for (size_t index = 0; index < trace.labels.size(); ++index) {
    const auto label = static_cast<trace::LabelId>(index);
    if (trace.roles[label] == Role::kMark) continue;
    labels->try_emplace({trace.schema(label).category, trace.name(label)}, label);
  }
  labels_ = std::move(labels);
}

std::span<const trace::LabelId> CapturedRanges::in(std::string_view path) {
  if (path.empty() || !any()) return {};
  if (const auto known = parsed_.find(key_ = path); known != parsed_.end()) return known->second;
  if (parsed_.size() == kMostParsed) parsed_.clear();
  std::vector<trace::LabelId>& ranges = parsed_[key_];
  for (const PathStep& step : parse_captured_path(path)) {
    const auto found = labels_->find({step.category, step.name});
    if (found != labels_->end()) ranges.push_back(found->second);
  }
  std::ranges::sort(ranges);
  ranges.erase(std::ranges::unique(ranges).begin(), ranges.end());
  return ranges;
}

Nanos CapturedRanges::time_in(trace::LabelId range, std::span<const trace::Operation> work) {
  if (work.empty() || !any()) return 0;
  const auto found = labels_->find({trace_->schema(range).category, trace_->name(range)});
  if (found == labels_->end()) return 0;
  Nanos time = 0;
  for (const trace::Operation& operation : work) {
    if (std::ranges::binary_search(in(operation.captured_in), found->second))
      add_to(time, operation.end - operation.start);
  }
  return time;
}

}  // namespace weft::analysis
