#include "collector/triggers.hpp"

#include <algorithm>
#include <utility>

namespace weft::collector {
namespace {

// More at once could only be merged into the same snapshot.
constexpr size_t kMaxRequests = 16;
constexpr size_t kMaxReason = 200;
constexpr trace::Nanos kGraceForOpenRanges = 1'000'000'000;

}  // namespace

Triggers::Triggers(const Steering& steering, const Clocks& clocks)
    : clocks_(&clocks),
      limits_(steering.range_limits),
      snapshots_crashes_(steering.snapshots_crashes) {
  std::ranges::sort(limits_, {}, &RangeLimit::duration);
  if (has_limits()) shortest_ = limits_.front().duration.count();
}

void Triggers::ask(std::string_view reason, bool is_crash) {
  if (is_crash && !snapshots_crashes_) return;
  const std::scoped_lock lock(mutex_);
  add(std::string(reason.empty() ? "program" : reason));
}

void Triggers::meet(const trace::Label& label) {
  const auto limit = std::ranges::find(limits_, label.name, &RangeLimit::name);
  const trace::Schema& schema = *label.schema;
  const bool is_range =
      schema.role == Role::kBegin || (schema.role == Role::kSpan && schema.keys.empty());
  if (limit == limits_.end() || !is_range) return;
  const std::scoped_lock lock(mutex_);
  if (limit_of_.emplace(label.id, &*limit).second) held_.push_back(label);
}

void Triggers::range_is_open(trace::LabelId label, trace::Ticks start, trace::Ticks last_look) {
  const auto age_at = [&](trace::Ticks time) {
    return clocks_->nanos_in(time - std::min(start, time)) - kGraceForOpenRanges;
  };
  const trace::Nanos age = age_at(clocks_->ticks());
  if (age <= shortest_) return;
  const std::scoped_lock lock(mutex_);
  const auto found = limit_of_.find(label);
  if (found == limit_of_.end()) return;
  const trace::Nanos limit = found->second->duration.count();
  if (age > limit && age_at(last_look) <= limit) add("still in " + found->second->name);
}

std::vector<SnapshotRequest> Triggers::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

std::set<std::string> Triggers::names_met() {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  for (const auto& [label, limit] : limit_of_) names.insert(limit->name);
  return names;
}

void Triggers::check(trace::LabelId label, trace::Nanos length) {
  const std::scoped_lock lock(mutex_);
  const auto found = limit_of_.find(label);
  if (found != limit_of_.end() && length > found->second->duration.count()) {
    add("slow " + found->second->name);
  }
}

void Triggers::add(std::string reason) {
  reason.resize(std::min(reason.size(), kMaxReason));
  if (requests_.size() < kMaxRequests &&
      std::ranges::find(requests_, reason, &SnapshotRequest::reason) == requests_.end()) {
    requests_.push_back({.reason = std::move(reason), .is_automatic = true});
  }
}

}  // namespace weft::collector
