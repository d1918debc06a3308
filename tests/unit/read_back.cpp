#include "read_back.hpp"

#include <algorithm>
#include <map>
#include <ostream>

#include "base/error.hpp"
#include "trace/event_stream.hpp"

namespace weft::test {
namespace {

void require(bool condition, std::string_view promise) {
  if (!condition) throw Error("the reader broke its promise that {}", promise);
}

std::string attributes_of(const trace::Trace& trace, const trace::Event& event) {
  std::string text;
  auto key = trace.schema(event.label).keys.begin();
  for (const uint64_t value : event.values()) {
    const bool is_text = trace.keys[*key++].type == ValueType::kText;
    text += is_text ? std::string(event.batch->text_of(value)) : std::to_string(value);
    text += ' ';
  }
  return text;
}

struct LaneRows {
  std::vector<std::pair<trace::LabelId, trace::Nanos>> rows;
  std::vector<trace::BegunRange> open;
};

void read_run(const trace::Trace& trace, trace::LaneReader run, LaneRows& lane) {
  for (trace::Batch batch; run.next(batch);) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const Role role = trace.roles[batch.labels[row]];
      lane.rows.emplace_back(batch.labels[row], batch.times[row]);
      if (role == Role::kBegin) lane.open.push_back({batch.labels[row], batch.times[row]});
      if (role == Role::kEnd || role == Role::kAbandon) lane.open.pop_back();
      require(lane.open.size() <= batch.deepest, "no row is deeper than its batch");
    }
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Interval& interval) {
  return out << fmt::format("'{}' on track {} from {} to {}{} [{}]", interval.name,
                            index_of(interval.track), interval.start, interval.end,
                            interval.unfinished ? ", unfinished" : "", interval.attributes);
}

std::vector<Interval> read_intervals(const trace::Trace& trace) {
  std::vector<trace::TrackId> tracks;
  for (const trace::Track& track : trace.tracks) tracks.push_back(track.id);
  trace::BlockReader reader(trace, trace::WithAttributes::kYes);
  trace::EventStream stream(reader, tracks);

  std::vector<Interval> intervals;
  std::map<trace::TrackId, std::vector<size_t>> open;
  trace::Nanos now = -trace::kTimeLimit;
  while (const trace::Event* event = stream.next()) {
    require(now <= event->time && event->time <= event->end, "time never runs back");
    now = event->time;
    std::vector<size_t>& stack = open[event->track];
    if (event->role == Role::kEnd || event->role == Role::kAbandon) {
      require(!stack.empty(), "each end has a begin");
      Interval& range = intervals[stack.back()];
      stack.pop_back();
      range.end = now;
      range.unfinished = event->role == Role::kAbandon;
      range.attributes += attributes_of(trace, *event);
    } else {
      if (event->role == Role::kBegin) stack.push_back(intervals.size());
      intervals.push_back({event->track, std::string(trace.name(event->label)), now, event->end,
                           event->role == Role::kUnfinishedSpan, attributes_of(trace, *event)});
    }
  }
  for (const auto& [track, stack] : open) require(stack.empty(), "each begin has an end");
  std::ranges::sort(intervals);
  return intervals;
}

void check_runs_of_blocks(const trace::Trace& trace, size_t blocks_per_run) {
  trace::BlockReader reader(trace, trace::WithAttributes::kNo);
  for (const trace::Track& track : trace.tracks) {
    if (track.kind != trace::TrackKind::kLane) continue;
    LaneRows whole;
    read_run(trace, {reader, track.id}, whole);

    LaneRows in_runs;
    const size_t blocks = trace.blocks[track.id].size();
    for (size_t first = 0; first < blocks; first += blocks_per_run) {
      trace::LaneReader run(reader, track.id, first, std::min(first + blocks_per_run, blocks));
      require(run.initially_open() == in_runs.open, "a run starts where the one before ended");
      read_run(trace, std::move(run), in_runs);
    }
    require(in_runs.rows == whole.rows, "runs give the same rows as the whole lane");
  }
}

}  // namespace weft::test
