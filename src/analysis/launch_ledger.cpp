#include "analysis/launch_ledger.hpp"

#include <algorithm>

namespace weft::analysis {
namespace {

// So many calls stay open even if they look done, since nothing says how much work a graph has.
constexpr size_t kNewestCalls = 1024;
// Of older calls with no work in sight, all but so many count as never completed.
constexpr size_t kMostInDoubt = 16384;
// Work that comes after its ranges were folded counts toward so many of the innermost.
constexpr size_t kMostRangesAround = 256;

}  // namespace

LaunchLedger::LaunchLedger(const Scope& scope, trace::ProcessId process, Tally& tally)
    : trace_(&scope.trace()),
      process_(process),
      edge_(scope.edge_for(process)),
      tally_(&tally),
      work_(*trace_, process) {}

Nanos LaunchLedger::resume(const trace::OpenLaunch& launch, uint64_t order) {
  replayed_.clear();
  Entry entry{launch, order};
  const Nanos time = take_work(entry);
  for (const trace::LabelId range : launch.around) {
    add_to(tally_->totals(range).launched, time);
    add_to(tally_->totals(range).launched, -captured_in(range));
  }
  follow(std::move(entry));
  return time;
}

Nanos LaunchLedger::add(const trace::Event& begin, trace::ThreadId thread, uint64_t order) {
  replayed_.clear();
  const auto id = trace::link_of(*trace_, begin.label, begin.values(), ValueType::kLinkOut);
  if (!id) return 0;
  Entry entry{{.process = process_,
               .thread = thread,
               .call = *id,
               .label = begin.label,
               .time = begin.time,
               .awaits_work = (trace_->schema(begin.label).traits & kLaunches) != 0},
              order};
  const Nanos time = take_work(entry);
  follow(std::move(entry));
  return time;
}

void LaunchLedger::note(const EndedRange& range) {
  for (size_t index = entries_.size(); index-- > 0;) {
    Entry& entry = entries_[index];
    if (entry.order < range.order) break;
    if (entry.thread != range.thread) continue;
    if (edge_ != nullptr && range.is_finished && entry.around.size() < kMostRangesAround) {
      entry.around.push_back(range.label);
    }
    if (entry.order != range.order) continue;
    entry.has_ended = true;
    entry.succeeded = range.is_finished && !range.failed;
    entry.range = range.innermost;
    if (edge_ != nullptr) continue;
    conclude(entry);
    entries_.erase(entries_.begin() + static_cast<ptrdiff_t>(index));
  }
}

void LaunchLedger::finish() {
  if (edge_ == nullptr) return;
  conclude_old_entries();
  for (Entry& entry : entries_) {
    if (entry.thread && !edge_->threads.contains(*entry.thread)) entry.thread.reset();
    tally_->open_launches.push_back(std::move(static_cast<trace::OpenLaunch&>(entry)));
  }
}

Nanos LaunchLedger::take_work(Entry& entry) {
  LaunchCheck& check = tally_->launches;
  Nanos time = 0;
  for (const trace::Operation& operation : work_.take(entry.call)) {
    if (edge_ != nullptr && edge_->keeps(*trace_, operation.file)) {
      entry.has_later_work = true;
      continue;
    }
    const Role role = trace_->roles[operation.label];
    if (role == Role::kUnfinishedSpan) entry.unfinished_work = operation.label;
    entry.awaits_work &= role == Role::kMark;
    if (role != Role::kSpan) continue;
    add_to(time, operation.end - operation.start);
    if (!operation.captured_in.empty()) replayed_.push_back(operation);
    ++check.linked;
    if (operation.start < entry.time) {
      ++check.started_before_launch;
      check.most_early = std::max(check.most_early, entry.time - operation.start);
    }
  }
  return time;
}

void LaunchLedger::follow(Entry entry) {
  if (edge_ != nullptr) {
    entries_.push_back(std::move(entry));
    if (entries_.size() > 2 * std::max(entries_kept_, kNewestCalls)) conclude_old_entries();
  } else if (entry.has_ended) {
    conclude(entry);
  } else if (entry.is_in_doubt()) {
    entries_.push_back(std::move(entry));
  }
}

void LaunchLedger::conclude(const Entry& entry) {
  if (!entry.is_in_doubt()) return;
  tally_->launches.add_stuck({entry.unfinished_work.value_or(entry.label), entry.range},
                             {1, std::max<Nanos>(trace_->end_of(process_) - entry.time, 0)});
}

void LaunchLedger::conclude_old_entries() {
  std::vector<Entry> kept;
  size_t in_doubt = 0;
  for (size_t age = 0; age < entries_.size(); ++age) {
    Entry& entry = entries_[entries_.size() - 1 - age];
    if (age < kNewestCalls || entry.has_later_work || !entry.has_ended ||
        (entry.is_in_doubt() && ++in_doubt <= kMostInDoubt)) {
      kept.push_back(std::move(entry));
    } else {
      conclude(entry);
    }
  }
  std::ranges::reverse(kept);
  entries_ = std::move(kept);
  entries_kept_ = entries_.size();
}

}  // namespace weft::analysis
