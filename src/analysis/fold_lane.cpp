// The fast path: one stack, and no merge.
#include "analysis/tally.hpp"
#include "trace/lane_reader.hpp"

namespace weft::analysis {
namespace {

struct Frame {
  trace::LabelId label{};
  Nanos start = 0;
  Nanos children = 0;
};

class LaneFold {
 public:
  LaneFold(const trace::Trace& trace, const LanePart& part, std::span<const trace::BegunRange> open,
           Tally& tally)
      : trace_(trace),
        lane_(part.stretch.lane),
        tally_(tally),
        depth_(open.size()),
        inherited_(depth_) {
    for (const trace::BegunRange& range : open) stack_.push_back({range.label, range.start});
    if (part.resumed == nullptr) return;
    now_ = part.resumed->counted_to;
    for (size_t depth = 1; const trace::FoldedRange& range : part.gathered(depth_)) {
      stack_[depth].children = time_on_top(depth) - range.self;
      ++depth;
    }
  }

  void add(const trace::Batch& batch) {
    stack_.resize(std::max(stack_.size(), batch.deepest + 1));
    // As locals these stay in registers, where any store to a total might otherwise change them.
    const std::span<const trace::LabelId> labels = batch.labels;
    const Nanos* const times = batch.times.data();
    const Role* const roles = &*trace_.roles.begin();
    Frame* top = &stack_[depth_];
    for (size_t row = 0; row < labels.size(); ++row) {
      const trace::LabelId label = labels[row];
      const Role role = roles[index_of(label)];
      if (role == Role::kBegin) {
        *++top = {label, times[row]};
      } else if (role == Role::kMark) {
        tally_.add(label, 0, 0);
      } else {
        if (top == &stack_[inherited_]) [[unlikely]]
          close_inherited(role);
        role == Role::kEnd ? finish(top, label, times[row]) : abandon(top);
        --top;
      }
    }
    depth_ = top - stack_.data();
    now_ = std::max(now_, batch.times.back());
  }

  void stop(trace::FoldedLane folded) {
    folded.counted_to = now_;
    for (size_t depth = 1; depth <= depth_; ++depth) {
      folded.open.push_back({time_on_top(depth) - stack_[depth].children});
    }
    tally_.stopped_lanes.push_back(std::move(folded));
  }

  // For the ranges that another worker will see end.
  void hand_over() {
    for (; depth_ > 0; --depth_) {
      if (stack_[depth_].children != 0) add_to(split(depth_).children, stack_[depth_].children);
    }
  }

 private:
  // How long a range has been open with none inside it that still is.
  [[nodiscard]] Nanos time_on_top(size_t depth) const {
    return (depth < depth_ ? stack_[depth + 1].start : now_) - stack_[depth].start;
  }

  [[gnu::always_inline]] void finish(Frame* frame, trace::LabelId end, Nanos time) {
    const Nanos duration = std::max<Nanos>(time - frame->start, 0);
    Totals& totals = tally_.add(frame->label, duration, duration - frame->children);
    add_to(frame[-1].children, duration);
    if (end == plain_end_) [[likely]]
      return;
    if ((trace_.schema(end).traits & kFailed) != 0) {
      ++totals.failed;
    } else {
      plain_end_ = end;
    }
  }

  void abandon(Frame* frame) {
    ++tally_.totals(frame->label).unfinished;
    add_to(frame[-1].children, frame->children);
  }

  void close_inherited(Role role) {
    if (role == Role::kEnd) {
      split(inherited_).finished = stack_[inherited_].label;
    } else {
      split(inherited_).parent_start = stack_[inherited_ - 1].start;
    }
    --inherited_;
  }

  Tally::SplitRange& split(size_t depth) {
    return tally_.split[{lane_, depth, stack_[depth].start}];
  }

  const trace::Trace& trace_;
  trace::TrackId lane_;
  Tally& tally_;
  std::vector<Frame> stack_ = {Frame()};  // The bottom frame is the parent of the outermost ranges.
  size_t depth_;
  Nanos now_ = -trace::kTimeLimit;
  size_t inherited_;  // How many of the open ranges began before these blocks.
  trace::LabelId plain_end_ = trace::Trace::kAbandonLabel;  // The last end that was no failure.
};

}  // namespace

void fold_lane(trace::BlockReader& reader, const LanePart& part, Tally& tally) {
  trace::LaneReader batches(reader, part.stretch);
  LaneFold fold(reader.trace(), part, batches.initially_open(), tally);
  for (trace::Batch batch; batches.next(batch);) fold.add(batch);
  part.stop ? fold.stop(*part.stop) : fold.hand_over();
}

}  // namespace weft::analysis
