// The general path: the lanes of a thread nest within each other by a merge in order of time.
#include "analysis/launch_ledger.hpp"
#include "analysis/tally.hpp"
#include "trace/event_stream.hpp"

namespace weft::analysis {
namespace {

using trace::Event;

struct ThreadFrame {
  trace::LabelId label;
  Nanos start;
  uint64_t order;
  Nanos launched_before;
  Nanos self = 0;
};

Nanos difference(Nanos a, Nanos b) {
  return static_cast<Nanos>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

// Each instant goes to the open range that began last. So self times add up and are never
// negative, even where ranges of different lanes overlap without nesting.
class ThreadTime {
 public:
  size_t add_lane(trace::BlockReader& reader, const LanePart& part) {
    std::vector<ThreadFrame>& stack = stacks_.emplace_back();
    if (part.resumed != nullptr) {
      now_ = std::max(now_, part.resumed->counted_to);
      const auto open = trace::LaneReader(reader, part.stretch).initially_open();
      for (const auto& [self, launched] : part.gathered(open.size())) {
        const auto& [label, start] = open[stack.size()];
        stack.push_back({label, start, 0, difference(0, launched), self});
      }
    }
    return stacks_.size() - 1;
  }

  void for_each_frame(auto visit) {
    for (std::vector<ThreadFrame>& stack : stacks_) {
      for (ThreadFrame& frame : stack) visit(frame);
    }
  }

  void begin(size_t lane, const Event& event, uint64_t order) {
    advance(event.time);
    innermost_ =
        &stacks_[lane].emplace_back(ThreadFrame{event.label, event.time, order, launched_});
  }

  // For all ranges that are open.
  void add_launched(Nanos time) { add_to(launched_, time); }

  ThreadFrame end(size_t lane, const Event& event, bool failed, Tally& tally) {
    advance(event.time);
    const ThreadFrame frame = stacks_[lane].back();
    if (event.role == Role::kEnd) {
      Totals& totals =
          tally.add(frame.label, std::max<Nanos>(event.time - frame.start, 0), frame.self);
      add_to(totals.launched, difference(launched_, frame.launched_before));
      totals.failed += static_cast<uint64_t>(failed);
    } else {
      ++tally.totals(frame.label).unfinished;
    }
    stacks_[lane].pop_back();
    if (event.role != Role::kEnd && !stacks_[lane].empty())
      add_to(stacks_[lane].back().self, frame.self);
    find_innermost();
    return frame;
  }

  void find_innermost() {
    innermost_ = nullptr;
    for (std::vector<ThreadFrame>& stack : stacks_) {
      if (!stack.empty() && (innermost_ == nullptr || stack.back().order > innermost_->order)) {
        innermost_ = &stack.back();
      }
    }
  }

  [[nodiscard]] std::optional<trace::LabelId> innermost() const {
    return innermost_ != nullptr ? std::optional(innermost_->label) : std::nullopt;
  }

  [[nodiscard]] trace::FoldedLane stop(size_t lane, trace::FoldedLane folded) const {
    folded.counted_to = now_;
    for (const ThreadFrame& frame : stacks_[lane]) {
      folded.open.push_back({frame.self, difference(launched_, frame.launched_before)});
    }
    return folded;
  }

 private:
  void advance(Nanos time) {
    if (time <= now_) return;
    if (innermost_ != nullptr) add_to(innermost_->self, time - now_);
    now_ = time;
  }

  std::vector<std::vector<ThreadFrame>> stacks_;
  ThreadFrame* innermost_ = nullptr;
  Nanos now_ = -trace::kTimeLimit;
  Nanos launched_ = 0;
};

class ThreadsFold {
 public:
  ThreadsFold(trace::BlockReader& reader, std::span<const LanePart> parts, Tally& tally)
      : reader_(reader), parts_(parts), tally_(tally) {
    for (const LanePart& part : parts) {
      const trace::ThreadId id = *reader.trace().tracks[part.stretch.lane].thread;
      ThreadTime& thread = threads_[id];
      places_[part.stretch.lane] = {id, &thread, thread.add_lane(reader, part)};
    }
    order_resumed_frames();
  }

  void link_launches(const Scope& scope, trace::ProcessId process) {
    ledger_.emplace(scope, process, tally_);
    for (const trace::OpenLaunch* launch : scope.open_launches(process)) {
      // A call that has not ended is the last range to have begun by its time.
      const uint64_t begun =
          std::ranges::upper_bound(resumed_, launch->time, {}, &ThreadFrame::start) -
          resumed_.begin();
      const uint64_t order = (2 * begun) + (launch->has_ended ? 1 : 0);
      const Nanos time = ledger_->resume(*launch, order);
      if (time == 0 || !launch->thread) continue;
      threads_[*launch->thread].for_each_frame([&](ThreadFrame& frame) {
        if (frame.order > order) return;
        frame.launched_before = difference(frame.launched_before, time);
        leave_out_captured(frame);
      });
    }
  }

  void run() {
    std::vector<trace::Stretch> stretches;
    for (const LanePart& part : parts_) stretches.push_back(part.stretch);
    trace::EventStream events(reader_, stretches);
    while (const Event* event = events.next()) add(*event);

    if (ledger_) ledger_->finish();
    for (const LanePart& part : parts_) {
      const Place& place = places_[part.stretch.lane];
      if (part.stop) tally_.stopped_lanes.push_back(place.thread->stop(place.lane, *part.stop));
    }
  }

 private:
  struct Place {
    trace::ThreadId id;
    ThreadTime* thread;
    size_t lane;
  };

  // They get even orders, which leaves the odd ones for the calls that were made in between.
  void order_resumed_frames() {
    for (auto& [id, thread] : threads_) {
      thread.for_each_frame([&](ThreadFrame& frame) { resumed_.push_back(&frame); });
    }
    std::ranges::stable_sort(resumed_, {}, &ThreadFrame::start);
    for (ThreadFrame* frame : resumed_) frame->order = begun_ += 2;
    ++begun_;
    for (auto& [id, thread] : threads_) thread.find_innermost();
  }

  // Work that was captured in a range of the same name as one around its launch counts once.
  void leave_out_captured(ThreadFrame& frame) {
    add_to(frame.launched_before, ledger_->captured_in(frame.label));
  }

  void add(const Event& event) {
    const auto [id, thread, lane] = places_.find(event.track)->second;
    if (event.role == Role::kMark) {
      tally_.add(event.label, 0, 0);
    } else if (event.role == Role::kBegin) {
      thread->begin(lane, event, ++begun_);
      if (!ledger_) return;
      thread->add_launched(ledger_->add(event, id, begun_));
      if (ledger_->found_replayed_work())
        thread->for_each_frame([&](ThreadFrame& frame) { leave_out_captured(frame); });
    } else {
      const bool failed = (reader_.trace().schema(event.label).traits & kFailed) != 0;
      const ThreadFrame frame = thread->end(lane, event, failed, tally_);
      if (!ledger_) return;
      ledger_->note(
          {id, frame.order, frame.label, event.role == Role::kEnd, failed, thread->innermost()});
    }
  }

  trace::BlockReader& reader_;
  std::span<const LanePart> parts_;
  Tally& tally_;
  std::map<trace::ThreadId, ThreadTime> threads_;
  HashMap<trace::TrackId, Place> places_;
  std::vector<ThreadFrame*> resumed_;  // By start. Valid until the first event.
  uint64_t begun_ = 0;
  std::optional<LaunchLedger> ledger_;
};

}  // namespace

void fold_thread(trace::BlockReader& reader, std::span<const LanePart> lanes, Tally& tally) {
  ThreadsFold(reader, lanes, tally).run();
}

void fold_process(trace::BlockReader& reader, const Scope& scope, trace::ProcessId process,
                  std::span<const LanePart> lanes, Tally& tally) {
  ThreadsFold fold(reader, lanes, tally);
  fold.link_launches(scope, process);
  fold.run();
}

}  // namespace weft::analysis
