#include "analysis/loose_ends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/demangle.hpp"
#include "base/text.hpp"
#include "trace/lane_reader.hpp"

namespace weft::analysis {
namespace {

// Of a deeper stack, the middle is left out.
constexpr size_t kOuterNames = 3;
constexpr size_t kInnerNames = 12;

std::string path_of(const trace::Trace& trace, const std::vector<trace::BegunRange>& open) {
  std::string path;
  for (size_t depth = 0; depth < open.size(); ++depth) {
    if (depth == kOuterNames && open.size() > kOuterNames + kInnerNames) {
      depth = open.size() - kInnerNames;
      path += fmt::format(" > ({} more)", depth - kOuterNames);
    }
    path.append(depth > 0 ? " > " : "").append(trace.name(open[depth].label));
  }
  return path;
}

std::string name_of(const trace::Trace& trace, const trace::Thread& thread) {
  const std::optional<uint32_t> rank = trace.processes[thread.process].rank;
  return fmt::format("{}{} {}", rank ? fmt::format("r{} ", *rank) : "", thread.tid, thread.name);
}

template <class Row, class Get>
std::function<Cell(size_t)> column_of(const std::vector<Row>& rows, Get get) {
  return [&rows, get](size_t row) -> Cell {
    const auto& value = rows[row].*get;
    if constexpr (std::is_integral_v<std::decay_t<decltype(value)>>) {
      return static_cast<int64_t>(value);
    } else {
      return Name{value};
    }
  };
}

}  // namespace

std::vector<OpenStack> open_stacks(const trace::Trace& trace) {
  std::map<trace::ThreadId, std::vector<trace::BegunRange>> by_thread;
  trace::BlockReader reader(trace, trace::WithAttributes::kNo);
  for (const trace::Track& track : trace.tracks) {
    const std::vector<trace::Block>& blocks = trace.blocks[track.id];
    if (track.kind != trace::TrackKind::kLane || blocks.empty() ||
        blocks.back().header.open_at_end == 0)
      continue;
    std::ranges::copy(trace::LaneReader(reader, track.id).finally_open(),
                      std::back_inserter(by_thread[*track.thread]));
  }

  std::map<std::string, OpenStack> by_path;
  for (auto& [id, open] : by_thread) {
    if (open.empty()) continue;
    std::ranges::stable_sort(open, {}, &trace::BegunRange::start);
    const trace::Thread& thread = trace.threads[id];
    const Nanos inside = std::max<Nanos>(trace.end_of(thread.process) - open.back().start, 0);
    const std::string path = path_of(trace, open);
    OpenStack& stack = by_path[path];
    stack.thread_ids += fmt::format("{}{}", stack.threads > 0 ? " " : "", thread.tid);
    if (stack.threads++ == 0 || inside > stack.longest) {
      stack.path = path;
      stack.thread = name_of(trace, thread);
      stack.longest = inside;
    }
  }
  std::vector<OpenStack> stacks;
  stacks.reserve(by_path.size());
  for (auto& [path, stack] : by_path) stacks.push_back(std::move(stack));
  std::ranges::stable_sort(stacks, std::greater(), &OpenStack::longest);
  return stacks;
}

std::vector<StuckLaunches> stuck_launches(const trace::Trace& trace, const LaunchCheck& launches) {
  std::map<std::string, StuckLaunches> by_name;
  for (const auto& [place, stuck] : launches.stuck) {
    std::string what(trace.name(place.work));
    if ((trace.schema(place.work).traits & kSymbol) != 0) what = shorten(printable(what), 60, true);
    if (place.range) what += fmt::format(" in {}", trace.name(*place.range));
    StuckLaunches& row = by_name[what];
    row = {what, row.count + stuck.count, std::max(row.age, stuck.age)};
  }
  std::vector<StuckLaunches> rows;
  rows.reserve(by_name.size());
  for (auto& [what, row] : by_name) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), &StuckLaunches::age);
  return rows;
}

Table open_stacks_table(const std::vector<OpenStack>& stacks) {
  using enum Need;
  return {{{"threads", "threads", Unit::kCount, kAlways, column_of(stacks, &OpenStack::threads)},
           {"longest_ns", "longest", Unit::kNanos, kAlways, column_of(stacks, &OpenStack::longest)},
           {"thread", "thread", Unit::kPlain, kHigh, column_of(stacks, &OpenStack::thread)},
           {"thread_ids", "", Unit::kPlain, kNever, column_of(stacks, &OpenStack::thread_ids)},
           {"name", "", Unit::kPlain, kAlways, column_of(stacks, &OpenStack::path)}},
          stacks.size()};
}

Table stuck_launches_table(const std::vector<StuckLaunches>& launches) {
  using enum Need;
  return {{{"count", "count", Unit::kCount, kAlways, column_of(launches, &StuckLaunches::count)},
           {"oldest_ns", "oldest", Unit::kNanos, kAlways, column_of(launches, &StuckLaunches::age)},
           {"name", "", Unit::kPlain, kAlways, column_of(launches, &StuckLaunches::what)}},
          launches.size()};
}

}  // namespace weft::analysis
