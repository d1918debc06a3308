#include "trace/lane_reader.hpp"

#include <algorithm>

namespace weft::trace {

LaneReader::LaneReader(BlockReader& reader, TrackId lane)
    : LaneReader(reader, lane, 0, reader.trace().blocks[lane].size()) {}

LaneReader::LaneReader(BlockReader& reader, TrackId lane, size_t first, size_t end)
    : reader_(&reader), lane_(lane), blocks_(reader.trace().blocks[lane]), next_(first), end_(end) {
  for (; first > 0 && next_ < end_; ++next_) {
    if (auto open = open_before(next_)) {
      initially_open_ = std::move(*open);
      depth_ = initially_open_.size();
      resumed_ = true;
      break;
    }
  }
}

bool LaneReader::next(Batch& batch) {
  while (next_ < end_) {
    const size_t index = next_++;
    const BlockHeader& header = blocks_[index].header;
    if (!reader_->read(blocks_[index], batch)) continue;

    const bool follows_on =
        last_read_ ? blocks_[*last_read_].header.sequence + 1 == header.sequence : true;
    const bool fits = follows_on && header.inherited + batch.listed.size() == depth_;
    if (!std::exchange(resumed_, false) && !fits && !bridge_gap(index, batch)) continue;
    last_read_ = index;
    depth_ = header.open_at_end;
    latest_ = batch.times.back();
    return true;
  }
  if (end_ < blocks_.size() || depth_ == 0) return false;

  const Trace& trace = reader_->trace();
  batch = {};
  batch.deepest = depth_;
  batch.labels.assign(depth_, Trace::kAbandonLabel);
  batch.times.assign(depth_, std::max(latest_, trace.end_of(trace.tracks[lane_].process)));
  depth_ = 0;
  return true;
}

// Returns nothing if a block that lists any of them is lost.
std::optional<std::vector<BegunRange>> LaneReader::open_before(size_t index) {
  Batch batch;
  if (!reader_->read(blocks_[index], batch)) return std::nullopt;
  size_t unknown = blocks_[index].header.inherited;
  std::vector<BegunRange> open(unknown);
  open.insert(open.end(), batch.listed.begin(), batch.listed.end());
  for (; unknown > 0; --index) {
    if (index == 0 || blocks_[index - 1].header.sequence + 1 != blocks_[index].header.sequence) {
      return std::nullopt;
    }
    const Block& earlier = blocks_[index - 1];
    const size_t inherited = earlier.header.inherited;
    if (inherited >= unknown) continue;
    if (!reader_->read(earlier, batch) || inherited + batch.listed.size() < unknown) {
      return std::nullopt;
    }
    std::copy_n(batch.listed.begin(), unknown - inherited, open.data() + inherited);
    unknown = inherited;
  }
  return open;
}

// Empty if that can't be told.
std::vector<BegunRange> LaneReader::open_after(size_t index) {
  auto open = open_before(index);
  Batch batch;
  if (!open || !reader_->read(blocks_[index], batch)) return {};
  for (size_t row = 0; row < batch.size(); ++row) {
    const Role role = reader_->trace().roles[batch.labels[row]];
    if (role == Role::kBegin) open->push_back({batch.labels[row], batch.times[row]});
    if (role == Role::kEnd || role == Role::kAbandon) open->pop_back();
  }
  return *open;
}

// Puts rows in front of the batch that lead from the ranges open so far to those that it expects.
bool LaneReader::bridge_gap(size_t index, Batch& batch) {
  const auto wanted = open_before(index);
  if (!wanted) {
    reader_->trace().note_damage(blocks_[index].file, blocks_[index].offset);
    return false;
  }
  const std::vector<BegunRange> had = last_read_ ? open_after(*last_read_) : initially_open_;
  const size_t shared =
      std::min<size_t>(depth_, std::ranges::mismatch(had, *wanted).in1 - had.begin());

  std::vector<LabelId> labels(depth_ - shared, Trace::kAbandonLabel);
  std::vector<Nanos> times(depth_ - shared, latest_);
  for (const BegunRange& range : std::span(*wanted).subspan(shared)) {
    labels.push_back(range.label);
    times.push_back(range.start);
  }
  batch.labels.insert(batch.labels.begin(), labels.begin(), labels.end());
  batch.times.insert(batch.times.begin(), times.begin(), times.end());
  if (!batch.value_ends.empty())
    batch.value_ends.insert(batch.value_ends.begin(), labels.size(), 0);
  batch.deepest = std::max(batch.deepest, depth_);
  return true;
}

}  // namespace weft::trace
