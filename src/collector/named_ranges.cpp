#include "collector/named_ranges.hpp"

#include <algorithm>

namespace weft::collector {

void NamedRanges::start(uint32_t thread, std::string_view name, StartedRange range) {
  waiting_.push_back({true, thread, std::string(name), std::move(range)});
}

void NamedRanges::stop(uint32_t thread, std::string_view name, trace::Ticks time) {
  waiting_.push_back({false, thread, std::string(name), {.start = time}});
}

uint64_t NamedRanges::settle(trace::Ticks time, StartedRanges& started, Worker& worker) {
  const auto time_of = [](const Event& event) { return event.range.start; };
  if (!std::ranges::is_sorted(waiting_, {}, time_of))
    std::ranges::stable_sort(waiting_, {}, time_of);
  const auto end = std::ranges::upper_bound(waiting_, time, {}, time_of);
  uint64_t unmatched = 0;
  for (Event& event : std::ranges::subrange(waiting_.begin(), end)) {
    if (event.is_start) {
      const bool is_recorded = event.range.track != nullptr;
      open_[event.name][event.thread].push_back({++last_id_, is_recorded});
      if (is_recorded) started.start(last_id_, std::move(event.range), worker);
    } else if (const auto range = take_latest(event); !range) {
      ++unmatched;
    } else if (range->is_recorded) {
      started.stop(range->id, time_of(event), {}, worker);
    }
  }
  waiting_.erase(waiting_.begin(), end);
  return unmatched;
}

std::optional<NamedRanges::Open> NamedRanges::take_latest(const Event& stop) {
  const auto named = open_.find(stop.name);
  if (named == open_.end()) return std::nullopt;
  ByThread& threads = named->second;
  auto thread = threads.find(stop.thread);
  if (thread == threads.end()) {
    thread =
        std::ranges::max_element(threads, {}, [](const auto& own) { return own.second.back().id; });
  }
  const Open range = thread->second.back();
  thread->second.pop_back();
  if (thread->second.empty()) threads.erase(thread);
  if (threads.empty()) open_.erase(named);
  return range;
}

}  // namespace weft::collector
