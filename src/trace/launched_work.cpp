#include "trace/launched_work.hpp"

#include <algorithm>

#include "base/captured_path.hpp"

namespace weft::trace {
namespace {

// Marks an entry that was handed out.
constexpr SpanId kTaken{};

// A thread can be held up between getting its id and reading the clock, so ids and times disagree
// a little. Work whose call is further behind than this has no call in the trace.
constexpr uint64_t kMaxReordering = 1U << 20;

}  // namespace

std::optional<uint64_t> link_of(const Trace& trace, LabelId label, std::span<const uint64_t> values,
                                ValueType type) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (trace.keys[trace.schema(label).keys[i]].type == type) return values[i];
  }
  return std::nullopt;
}

std::string_view captured_in(const Trace& trace, const Batch& batch, size_t row) {
  const std::span<const uint64_t> values = batch.values_of(row);
  if (values.empty()) return {};
  const Key& last = trace.keys[trace.schema(batch.labels[row]).keys[values.size() - 1]];
  const bool is_path = last.type == ValueType::kText && last.name == kCapturedInKey;
  return is_path ? batch.text_of(values.back()) : std::string_view();
}

LaunchedWork::LaunchedWork(const Trace& trace, ProcessId process)
    : reader_(trace, WithAttributes::kYes) {
  for (const TrackId track : trace.tracks_of_process[process]) {
    if (!trace.tracks[track].device) continue;
    for (size_t block = 0; block < trace.blocks[track].size(); ++block) {
      if (!reader_.read(trace.blocks[track][block], batch_)) continue;
      uint64_t lowest = UINT64_MAX;
      for (size_t row = 0; row < batch_.size(); ++row) {
        const auto call =
            link_of(trace, batch_.labels[row], batch_.values_of(row), ValueType::kLinkIn);
        lowest = std::min(lowest, call.value_or(UINT64_MAX));
      }
      if (lowest != UINT64_MAX) series_of(lowest).blocks.push_back({lowest, track, block});
    }
  }
  for (Series& series : series_) std::ranges::stable_sort(series.blocks, {}, &Pending::lowest_call);
}

std::span<const Operation> LaunchedWork::take(uint64_t call) {
  Series& series = series_of(call);
  auto& [blocks, loaded, entries, hint] = series;
  while (loaded < blocks.size() && blocks[loaded].lowest_call <= call) load_next(series);

  const bool hint_is_right = hint < entries.size() && entries[hint].call >= call &&
                             (hint == 0 || entries[hint - 1].call < call);
  if (!hint_is_right) {
    hint = std::ranges::lower_bound(entries, call, {}, &Entry::call) - entries.begin();
  }
  taken_.clear();
  for (; hint < entries.size() && entries[hint].call == call; ++hint) {
    Operation& operation = entries[hint].operation;
    if (operation.id != kTaken) taken_.push_back(operation);
    operation.id = kTaken;
  }
  return taken_;
}

void LaunchedWork::load_next(Series& series) {
  const Pending& pending = series.blocks[series.loaded++];
  std::vector<Entry>& entries = series.entries;
  const Trace& trace = reader_.trace();
  const Block& block = trace.blocks[pending.track][pending.block];
  if (!reader_.read(block, batch_)) return;
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.operation.id == kTaken || entry.call + kMaxReordering < pending.lowest_call;
  });
  const auto kept = static_cast<ptrdiff_t>(entries.size());
  for (size_t row = 0; row < batch_.size(); ++row) {
    const LabelId label = batch_.labels[row];
    if (const auto call = link_of(trace, label, batch_.values_of(row), ValueType::kLinkIn)) {
      const SpanId id = span_id(pending.track, pending.block, row);
      std::string_view path = captured_in(trace, batch_, row);
      if (!path.empty()) path = *paths_.emplace(path).first;
      entries.push_back(
          {*call, {id, label, block.file, batch_.times[row], batch_.ends[row], path}});
    }
  }
  const auto added = std::ranges::subrange(entries.begin() + kept, entries.end());
  if (!std::ranges::is_sorted(added, {}, &Entry::call)) {
    std::ranges::stable_sort(added, {}, &Entry::call);
  }
  std::ranges::inplace_merge(entries, added.begin(), {}, &Entry::call);
  series.hint = 0;
}

}  // namespace weft::trace
