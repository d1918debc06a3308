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

  for (trace::Batch batch; batches.next(batch);) {
    stack.resize(std::max(stack.size(), batch.deepest + 1));
    for (size_t row = 0; row < batch.size(); ++row) {
      const trace::LabelId label = batch.labels[row];
      const Nanos time = batch.times[row];
      const Role role = trace.roles[label];
      if (role == Role::kBegin) {
        stack[++depth] = {label, time};
        continue;
      }
      if (role == Role::kMark) {
        tally.add(label, 0, 0);
        continue;
      }
      const Frame& frame = stack[depth];
      const Nanos duration = std::max<Nanos>(time - frame.start, 0);
      if (role == Role::kEnd) [[likely]] {
        Totals& totals = tally.add(frame.label, duration, duration - frame.children);
        totals.failed += static_cast<uint64_t>((trace.schema(label).traits & kFailed) != 0);
      } else {
        ++tally.totals(frame.label).unfinished;
      }
      if (depth <= inherited) [[unlikely]] {
        if (role == Role::kEnd) tally.split[{lane, depth, frame.start}].finished = frame.label;
        --inherited;
      }
      add_to(stack[--depth].children, duration);
    }
  }
  for (; depth > 0; --depth) {
    const Frame& frame = stack[depth];
    if (frame.children != 0)
      add_to(tally.split[{lane, depth, frame.start}].children, frame.children);
  }
}

}  // namespace weft::analysis
