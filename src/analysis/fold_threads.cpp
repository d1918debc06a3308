// The general path: the lanes of a thread nest within each other by a merge in order of time.
#include "analysis/tally.hpp"
#include "trace/event_stream.hpp"
#include "trace/launched_work.hpp"

namespace weft::analysis {
namespace {

using trace::Event;

struct Frame {
  trace::LabelId label;
  Nanos start;
  uint64_t order;
  Nanos launched_before;
  Nanos self = 0;
  std::optional<trace::LabelId> unfinished_work;
};

// What a call launched.
struct Launch {
  Nanos device_time = 0;
  std::optional<trace::LabelId> unfinished_work;  // The call's own label if the work is unknown.
};

// Each instant goes to the open range that began last. So self times add up and are never
// negative, even where ranges of different lanes overlap without nesting.
class ThreadTime {
 public:
  explicit ThreadTime(Nanos process_end) : process_end_(process_end) {}
  size_t add_lane() {
    stacks_.emplace_back();
    return stacks_.size() - 1;
  }

  void begin(size_t lane, const Event& event) {
    advance(event.time);
    stacks_[lane].push_back({event.label, event.time, ++begun_, launched_});
    innermost_ = &stacks_[lane].back();
  }

  // For the call that has just begun.
  void note(const Launch& launch) {
    add_to(launched_, launch.device_time);
    innermost_->unfinished_work = launch.unfinished_work;
  }

  void end(size_t lane, const Event& event, bool failed, Tally& tally) {
    advance(event.time);
    const Frame frame = stacks_[lane].back();
    if (event.role == Role::kEnd) {
      Totals& totals =
          tally.add(frame.label, std::max<Nanos>(event.time - frame.start, 0), frame.self);
      add_to(totals.launched, launched_);
      add_to(totals.launched, -frame.launched_before);
      totals.failed += static_cast<uint64_t>(failed);
    } else {
      ++tally.totals(frame.label).unfinished;
    }
    stacks_[lane].pop_back();
    if (event.role != Role::kEnd && !stacks_[lane].empty())
      add_to(stacks_[lane].back().self, frame.self);
    innermost_ = nullptr;
    for (std::vector<Frame>& stack : stacks_) {
      if (!stack.empty() && (innermost_ == nullptr || stack.back().order > innermost_->order)) {
        innermost_ = &stack.back();
      }
    }
    if (frame.unfinished_work && event.role == Role::kEnd && !failed) {
      const auto range = innermost_ != nullptr ? std::optional(innermost_->label) : std::nullopt;
      tally.launches.add_stuck({*frame.unfinished_work, range},
                               {1, std::max<Nanos>(process_end_ - frame.start, 0)});
    }
  }

 private:
  void advance(Nanos time) {
    if (time <= now_) return;
    if (innermost_ != nullptr) innermost_->self += time - now_;
    now_ = time;
  }

  Nanos process_end_;
  std::vector<std::vector<Frame>> stacks_;
  Frame* innermost_ = nullptr;
  Nanos now_ = -trace::kTimeLimit;
  uint64_t begun_ = 0;
  Nanos launched_ = 0;
};

Launch link_launch(const trace::Trace& trace, const Event& call, trace::LaunchedWork& work,
                   LaunchCheck& check) {
  const auto id = trace::link_of(trace, call.label, call.values(), ValueType::kLinkOut);
  if (!id) return {};
  Launch launch;
  bool has_work = false;
  for (const trace::Operation& operation : work.take(*id)) {
    const Role role = trace.roles[operation.label];
    if (role == Role::kUnfinishedSpan) launch.unfinished_work = operation.label;
    has_work |= role != Role::kMark;
    if (role != Role::kSpan) continue;
    add_to(launch.device_time, operation.end - operation.start);
    ++check.linked;
    if (operation.start < call.time) {
      ++check.started_before_launch;
      check.most_early = std::max(check.most_early, call.time - operation.start);
    }
  }
  if (!has_work && (trace.schema(call.label).traits & kLaunches) != 0)
    launch.unfinished_work = call.label;
  return launch;
}

}  // namespace

void fold_threads(trace::BlockReader& reader, std::span<const trace::TrackId> lanes,
                  bool link_launches, Tally& tally) {
  const trace::Trace& trace = reader.trace();
  std::map<trace::ThreadId, ThreadTime> threads;
  HashMap<trace::TrackId, std::pair<ThreadTime*, size_t>> places;
  for (const trace::TrackId lane : lanes) {
    const trace::Track& track = trace.tracks[lane];
    ThreadTime& thread =
        threads.try_emplace(*track.thread, trace.end_of(track.process)).first->second;
    places[lane] = {&thread, thread.add_lane()};
  }
  std::optional<trace::LaunchedWork> work;
  if (link_launches) work.emplace(trace, trace.tracks[lanes.front()].process);

  trace::EventStream events(reader, lanes);
  while (const Event* event = events.next()) {
    const auto [thread, lane] = places.find(event->track)->second;
    if (event->role == Role::kMark) {
      tally.add(event->label, 0, 0);
    } else if (event->role == Role::kBegin) {
      thread->begin(lane, *event);
      if (work) thread->note(link_launch(trace, *event, *work, tally.launches));
    } else {
      thread->end(lane, *event, (trace.schema(event->label).traits & kFailed) != 0, tally);
    }
  }
}

}  // namespace weft::analysis
