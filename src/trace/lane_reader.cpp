#include "trace/lane_reader.hpp"

#include <algorithm>

namespace weft::trace {

Nanos earliest_row(std::span<const Block> lane) {
  // A lane that has lost its first block starts with ranges that began at any time before.
  const bool is_whole =
      !lane.empty() && lane[0].header.sequence == 0 && lane[0].header.kind == BlockKind::kLane;
  return is_whole ? lane[0].first : -kTimeLimit;
}

LaneReader::LaneReader(BlockReader& reader, TrackId lane, size_t first, size_t end)
    : LaneReader(reader, {lane,
                          {first},
                          end < reader.trace().blocks[lane].size() ? std::optional(LanePlace{end})
                                                                   : std::nullopt}) {}

LaneReader::LaneReader(BlockReader& reader, const Stretch& stretch)
    : reader_(&reader),
      lane_(stretch.lane),
      blocks_(reader.trace().blocks[lane_]),
      next_(stretch.from.block),
      to_(stretch.to) {
  for (size_t index = next_; index-- > 0;) {
    if (auto open = open_after(index)) {
      initially_open_ = std::move(*open);
      move_past(index);
      break;
    }
  }
  if (stretch.from.row > 0 && next_ < blocks_.size()) skip_rows(stretch.from.row);
}

void LaneReader::skip_rows(size_t rows) {
  if (!read_next_block(first_batch_)) {
    first_batch_ = {};
    return;
  }
  rows = std::min(bridging_rows_ + rows, first_batch_.size());
  for (size_t row = 0; row < rows; ++row) {
    const LabelId label = first_batch_.labels[row];
    const Role role = reader_->trace().roles[label];
    if (role == Role::kBegin) initially_open_.push_back({label, first_batch_.times[row]});
    if (role == Role::kEnd || role == Role::kAbandon) initially_open_.pop_back();
  }
  first_batch_.drop_first(rows);
}

bool LaneReader::read_next_block(Batch& batch) {
  const size_t index = next_++;
  const BlockHeader& header = blocks_[index].header;
  if (!reader_->read(blocks_[index], batch)) return false;
  if (to_ && to_->block == index) batch.keep_first(to_->row);

  const size_t own_rows = batch.size();
  const bool follows_on =
      !last_read_ || blocks_[*last_read_].header.sequence + 1 == header.sequence;
  const bool fits = follows_on && header.inherited + batch.listed.size() == depth_;
  if (!fits && !bridge_gap(index, batch)) return false;
  bridging_rows_ = batch.size() - own_rows;
  move_past(index);
  return true;
}

bool LaneReader::next(Batch& batch) {
  if (first_batch_.size() > 0) {
    batch = std::exchange(first_batch_, {});
    return true;
  }
  const size_t end = to_ ? to_->block + (to_->row > 0 ? 1 : 0) : blocks_.size();
  while (next_ < end) {
    if (read_next_block(batch) && batch.size() > 0) return true;
  }
  if (to_ || depth_ == 0) return false;

  const Trace& trace = reader_->trace();
  batch = {};
  batch.deepest = depth_;
  batch.labels.assign(depth_, Trace::kAbandonLabel);
  batch.times.assign(depth_, std::max(latest_, trace.end_of(trace.tracks[lane_].process)));
  depth_ = 0;
  return true;
}

std::vector<BegunRange> LaneReader::finally_open() {
  return blocks_.empty() ? initially_open_
                         : open_after(blocks_.size() - 1).value_or(std::vector<BegunRange>());
}

void LaneReader::move_past(size_t index) {
  last_read_ = index;
  depth_ = blocks_[index].header.open_at_end;
  latest_ = blocks_[index].last;
}

std::optional<LaneReader::PartialStack> LaneReader::stack_after(size_t index) {
  Batch batch;
  if (!reader_->read(blocks_[index], batch)) return std::nullopt;
  PartialStack stack{blocks_[index].header.inherited, std::move(batch.listed)};
  for (size_t row = 0; row < batch.size(); ++row) {
    const Role role = reader_->trace().roles[batch.labels[row]];
    if (role == Role::kMark) continue;
    if (role == Role::kBegin) {
      stack.inner.push_back({batch.labels[row], batch.times[row]});
    } else if (stack.inner.empty()) {
      --stack.unknown;
    } else {
      stack.inner.pop_back();
    }
  }
  return stack;
}

// Looks up the ranges that the block at `index` inherits. Those were open all through the block
// before it, so if that one is lost the next earlier one tells them. Two lost in a row are too
// many.
std::optional<std::vector<BegunRange>> LaneReader::complete(size_t index, PartialStack stack) {
  std::vector<BegunRange> open = std::move(stack.inner);
  open.insert(open.begin(), stack.unknown, {});
  for (uint32_t heir = blocks_[index].header.sequence; stack.unknown > 0;) {
    if (index == 0) return std::nullopt;
    const BlockHeader& header = blocks_[--index].header;
    const uint32_t distance = heir - header.sequence;
    if (distance > 2) return std::nullopt;
    if (distance != 1 || header.inherited < stack.unknown) {
      const auto earlier = stack_after(index);
      if (!earlier) continue;
      if (header.open_at_end < stack.unknown) return std::nullopt;
      for (; stack.unknown > earlier->unknown; --stack.unknown) {
        open[stack.unknown - 1] = earlier->inner[stack.unknown - 1 - earlier->unknown];
      }
    }
    heir = header.sequence;
  }
  return open;
}

std::optional<std::vector<BegunRange>> LaneReader::open_after(size_t index) {
  auto stack = stack_after(index);
  return stack ? complete(index, std::move(*stack)) : std::nullopt;
}

// Puts rows in front of the batch that lead from the ranges open so far to those that it expects.
bool LaneReader::bridge_gap(size_t index, Batch& batch) {
  const auto wanted = complete(index, {blocks_[index].header.inherited, batch.listed});
  if (!wanted) {
    reader_->trace().note_damage(blocks_[index].file, blocks_[index].offset);
    return false;
  }
  const auto had = last_read_ ? open_after(*last_read_) : std::nullopt;
  const size_t shared = had ? std::ranges::mismatch(*had, *wanted).in1 - had->begin() : 0;

  std::vector<LabelId> labels(depth_ - shared, Trace::kAbandonLabel);
  std::vector<Nanos> times(depth_ - shared, latest_);
  for (const BegunRange& range : std::span(*wanted).subspan(shared)) {
    labels.push_back(range.label);
    latest_ = std::clamp(range.start, latest_, blocks_[index].first);
    times.push_back(latest_);
  }
  batch.labels.insert(batch.labels.begin(), labels.begin(), labels.end());
  batch.times.insert(batch.times.begin(), times.begin(), times.end());
  if (!batch.value_ends.empty())
    batch.value_ends.insert(batch.value_ends.begin(), labels.size(), 0);
  batch.deepest = std::max(batch.deepest, depth_);
  return true;
}

}  // namespace weft::trace
