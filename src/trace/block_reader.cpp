#include "trace/block_reader.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace weft::trace {
namespace {

// How each role changes a lane's depth. Spans have no place on a lane, so they make it negative.
constexpr int64_t kMisplaced = -(int64_t{1} << 40);
constexpr std::array<int64_t, 6> kDepthChange = {1, -1, -1, 0, kMisplaced, kMisplaced};

// Of a lane's block. Readers rely on it for durations that are never negative.
bool is_in_order(const Block& block, const Batch& batch) {
  return std::ranges::is_sorted(batch.listed, {}, &BegunRange::start) &&
         (batch.listed.empty() || batch.listed.back().start <= block.first) &&
         std::ranges::is_sorted(batch.times) &&
         (batch.times.empty()
              ? block.first == block.last
              : batch.times.front() == block.first && batch.times.back() == block.last);
}

}  // namespace

void Batch::keep_first(size_t rows) {
  rows = std::min(rows, size());
  labels.resize(rows);
  times.resize(rows);
  if (!value_ends.empty()) value_ends.resize(rows);
}

void Batch::drop_first(size_t rows) {
  const auto drop = [](auto& column, size_t count) {
    column.erase(column.begin(), column.begin() + static_cast<ptrdiff_t>(count));
  };
  drop(labels, rows);
  drop(times, rows);
  if (value_ends.empty() || rows == 0) return;
  const uint32_t dropped = value_ends[rows - 1];
  drop(values, dropped);
  drop(value_ends, rows);
  for (uint32_t& end : value_ends) end -= dropped;
}

bool BlockReader::read(const Block& block, Batch& batch) {
  if (progress_ != nullptr) progress_->advance(block.header.stored_bytes);
  if (unpacker_.unpack(file_of(block), block.offset, block.header) && decode(block, batch)) {
    return true;
  }
  trace_->note_damage(block.file, block.offset);
  return false;
}

bool BlockReader::verify(const Block& block) {
  if (progress_ != nullptr) progress_->advance(block.header.stored_bytes);
  if (unpacker_.verify(file_of(block), block.offset, block.header)) return true;
  trace_->note_damage(block.file, block.offset);
  return false;
}

int BlockReader::file_of(const Block& block) {
  if (const Fd& held = trace_->files[block.file].fd) return held.get();
  if (!fd_ || open_file_ != block.file) {
    fd_ = open_file(trace_->files[block.file].path, O_RDONLY);
    open_file_ = block.file;
  }
  return fd_.get();
}

bool BlockReader::decode(const Block& block, Batch& batch) {
  const File& file = trace_->files[block.file];
  const ClockMap& clock = trace_->clock_of(block);
  batch.ends.clear();
  batch.listed.clear();
  batch.value_ends.clear();
  return split_columns(unpacker_.payload(), columns_) &&
         decode_labels(ColumnId::kLabels, file, batch.labels) &&
         batch.labels.empty() == (block.header.kind == BlockKind::kOpenRanges) &&
         (is_of_lane(block.header.kind) ? decode_lane(block, clock, batch)
                                        : decode_spans(block, clock, batch)) &&
         (attributes_ == WithAttributes::kNo || decode_attributes(file, batch));
}

// Valid until the next call. A column that is absent is empty.
std::span<uint64_t> BlockReader::column(ColumnId id) {
  const auto found = std::ranges::find_if(
      columns_, [id](const Column& candidate) { return candidate.header.id == id; });
  if (found == columns_.end()) return {};
  if (scratch_.size() < found->header.count) scratch_.resize(found->header.count);
  const std::span values(scratch_.data(), found->header.count);
  found->decode(values);
  return values;
}

bool BlockReader::decode_labels(ColumnId id, const File& file, std::vector<LabelId>& labels) {
  const std::span<const uint64_t> stored = column(id);
  labels.resize(stored.size());
  const uint32_t base = file.labels_are_consecutive ? index_of(file.labels[0]) : 0;
  uint32_t highest = 0;
  for (size_t row = 0; row < stored.size(); ++row) {
    const auto label = static_cast<uint32_t>(stored[row]);
    highest = std::max(highest, label);
    labels[row] = LabelId{base + label};
  }
  if (!stored.empty() && highest >= file.labels.size()) return false;
  if (file.labels_are_consecutive) return true;
  for (LabelId& label : labels) label = file.labels[index_of(label)];
  return std::ranges::find(labels, Trace::kAbandonLabel) == labels.end();
}

bool BlockReader::decode_lane(const Block& block, const ClockMap& clock, Batch& batch) {
  std::vector<LabelId> open;
  if (!decode_labels(ColumnId::kOpenLabels, trace_->files[block.file], open)) return false;
  const std::span<const Ticks> starts = column(ColumnId::kOpenTimes);
  if (starts.size() != open.size() || block.header.inherited + open.size() > kMaxDepth)
    return false;
  for (size_t depth = 0; depth < open.size(); ++depth) {
    if (trace_->roles[open[depth]] != Role::kBegin) return false;
    batch.listed.push_back({open[depth], clock.to_nanos(starts[depth])});
  }

  const std::span<const Ticks> ticks = column(ColumnId::kTimes);
  if (ticks.size() != batch.size()) return false;
  batch.times.resize(batch.size());
  clock.to_nanos(ticks, batch.times);

  auto depth = static_cast<int64_t>(block.header.inherited + open.size());
  int64_t deepest = depth;
  int64_t negative = 0;  // Its sign bit gathers those of every depth.
  for (const LabelId label : batch.labels) {
    depth += kDepthChange[index_of(trace_->roles[label])];
    deepest = std::max(deepest, depth);
    negative |= depth;
  }
  batch.deepest = deepest;
  return negative >= 0 && depth == block.header.open_at_end && is_in_order(block, batch);
}

bool BlockReader::decode_spans(const Block& block, const ClockMap& clock, Batch& batch) {
  const std::span<const uint64_t> gaps = column(ColumnId::kGaps);
  std::vector<Ticks> starts(gaps.begin(), gaps.end());
  const std::span<Ticks> ends = column(ColumnId::kDurations);
  if (starts.size() != batch.size() || ends.size() != batch.size()) return false;
  Ticks previous_end = block.header.first;
  for (size_t row = 0; row < batch.size(); ++row) {
    if (trace_->roles[batch.labels[row]] < Role::kMark) return false;
    starts[row] = previous_end + unzigzag(starts[row]);
    previous_end = ends[row] += starts[row];
  }
  batch.times.resize(batch.size());
  batch.ends.resize(batch.size());
  clock.to_nanos(starts, batch.times);
  clock.to_nanos(ends, batch.ends);
  for (size_t row = 0; row < batch.size(); ++row) {
    const Nanos start = batch.times[row];
    const Nanos end = batch.ends[row];
    if (start < block.first || end < start || end > block.last) return false;
  }
  return true;
}

bool BlockReader::decode_attributes(const File& file, Batch& batch) {
  size_t total = 0;
  for (const Column& stored : columns_) {
    if (stored.header.id >= ColumnId::kFirstKey) total += stored.header.count;
  }
  if (total == 0) return true;

  const auto& keys = trace_->runs[file.run].ids<KeyId>();
  by_key_.resize(total);
  unread_.assign(trace_->keys.size(), {});
  batch.text.clear();
  std::span<uint64_t> room = by_key_;
  for (const Column& stored : columns_) {
    const ColumnId id = stored.header.id;
    if (id == ColumnId::kText) batch.text = stored.planes;
    if (id < ColumnId::kFirstKey) continue;
    const auto key = keys.find(KeyId{index_of(id) - index_of(ColumnId::kFirstKey)});
    if (key == keys.end()) return false;
    stored.decode(room.first(stored.header.count));
    unread_[index_of(key->second)] = room.first(stored.header.count);
    room = room.subspan(stored.header.count);
  }

  batch.values.resize(total);
  batch.value_ends.resize(batch.size());
  size_t next = 0;
  uint64_t text_used = 0;
  for (size_t row = 0; row < batch.size(); ++row) {
    for (const KeyId key : trace_->schema(batch.labels[row]).keys) {
      std::span<const uint64_t>& unread = unread_[index_of(key)];
      if (unread.empty()) return false;
      uint64_t value = unread.front();
      unread = unread.subspan(1);
      if (trace_->keys[key].type == ValueType::kText) {
        if (value > batch.text.size() - text_used) return false;
        value |= std::exchange(text_used, text_used + value) << 32;
      }
      batch.values[next++] = value;
    }
    batch.value_ends[row] = next;
  }
  batch.values.resize(next);
  return true;
}

uint64_t stored_bytes(const Trace& trace, std::span<const TrackId> tracks) {
  uint64_t bytes = 0;
  for (const TrackId track : tracks) {
    for (const Block& block : trace.blocks[track]) bytes += block.header.stored_bytes;
  }
  return bytes;
}

uint64_t stored_bytes(const Trace& trace) {
  uint64_t bytes = 0;
  for (const Track& track : trace.tracks) bytes += stored_bytes(trace, {&track.id, 1});
  return bytes;
}

}  // namespace weft::trace
