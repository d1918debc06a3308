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

}  // namespace

void fold_lane(trace::BlockReader& reader, trace::TrackId lane, size_t first, size_t end,
               Tally& tally) {
  const trace::Trace& trace = reader.trace();
  trace::LaneReader batches(reader, lane, first, end);
  std::vector<Frame> stack(1);  // The bottom frame is the parent of the outermost ranges.
  for (const trace::BegunRange& range : batches.initially_open()) {
    stack.push_back({range.label, range.start});
  }
  size_t depth = stack.size() - 1;
  size_t inherited = depth;
  trace::LabelId plain_end = trace::Trace::kAbandonLabel;  // The last end that was no failure.

  for (trace::Batch batch; batches.next(batch);) {
    stack.resize(std::max(stack.size(), batch.deepest + 1));
    // As locals these stay in registers, where any store to a total might otherwise change them.
    const std::span<const trace::LabelId> labels = batch.labels;
    const Nanos* const times = batch.times.data();
    const Role* const roles = &*trace.roles.begin();
    Frame* const frames = stack.data();
    for (size_t row = 0; row < labels.size(); ++row) {
      const trace::LabelId label = labels[row];
      const Nanos time = times[row];
      const Role role = roles[index_of(label)];
      if (role == Role::kBegin) {
        frames[++depth] = {label, time};
        continue;
      }
      if (role == Role::kMark) {
        tally.add(label, 0, 0);
        continue;
      }
      const Frame& frame = frames[depth];
      const Nanos duration = std::max<Nanos>(time - frame.start, 0);
      if (role == Role::kEnd) [[likely]] {
        Totals& totals = tally.add(frame.label, duration, duration - frame.children);
        if (label != plain_end) [[unlikely]] {
          if ((trace.schema(label).traits & kFailed) != 0)
            ++totals.failed;
          else
            plain_end = label;
        }
      } else {
        ++tally.totals(frame.label).unfinished;
      }
      if (depth <= inherited) [[unlikely]] {
        Tally::SplitRange& split = tally.split[{lane, depth, frame.start}];
        if (role == Role::kEnd) {
          split.finished = frame.label;
        } else {
          split.parent_start = frames[depth - 1].start;
        }
        --inherited;
      }
      add_to(frames[--depth].children, role == Role::kEnd ? duration : frame.children);
    }
  }
  for (; depth > 0; --depth) {
    const Frame& frame = stack[depth];
    if (frame.children != 0)
      add_to(tally.split[{lane, depth, frame.start}].children, frame.children);
  }
}

}  // namespace weft::analysis
