#include "trace/block_builders.hpp"

namespace weft::trace {
namespace {

// Shallower stacks are listed whole in every block, which then needs no other to be read.
constexpr size_t kInheritFromDepth = 64;

Label nameless_label(Writer& writer, Role role) {
  return writer.label(writer.schema({.role = role}), "");
}

}  // namespace

void BlockBuilder::add_attributes(const Schema& schema, const Attributes& attributes) {
  for (size_t i = 0; i < schema.keys.size(); ++i) {
    const uint32_t key = index_of(schema.keys[i]);
    if (key >= columns_.size()) columns_.resize(key + 1);
    columns_[key].push_back(attributes.values[i]);
  }
  text_ += attributes.text;
  attribute_bytes_ += attributes.values.size_bytes() + attributes.text.size();
}

std::string_view BlockBuilder::pack(const BlockHeader& header, Payload& payload) {
  for (uint32_t key = 0; key < columns_.size(); ++key) {
    append_column(payload, column_of(KeyId{key}), columns_[key]);
    columns_[key].clear();
  }
  append_column(payload, ColumnId::kText, text_);
  const std::string_view block = packer_.pack(header, payload);
  text_.clear();
  attribute_bytes_ = 0;
  payload.clear();
  return block;
}

LaneBuilder::LaneBuilder(Writer& writer)
    : BlockBuilder(writer),
      end_(nameless_label(writer, Role::kEnd)),
      abandon_(nameless_label(writer, Role::kAbandon)) {}

void LaneBuilder::start(Lane& lane) { lane_ = &lane; }

void LaneBuilder::finish() {
  write_block();
  lane_ = nullptr;
}

void LaneBuilder::abandon(Ticks time) { close_unfinished(abandon_.id, time); }

void LaneBuilder::close_unfinished(LabelId label, Ticks time) {
  close(label, time);
  ++header_.unfinished;
}

void LaneBuilder::add(const Label& label, Ticks time, const Attributes& attributes) {
  const Schema& schema = *label.schema;
  if (schema.role == Role::kBegin) {
    begin(label.id, time);
    if ((schema.traits & kOverhead) != 0) --events_;
  } else if (schema.role == Role::kEnd) {
    close(label.id, time);
  } else if (schema.role == Role::kAbandon) {
    close_unfinished(label.id, time);
  } else {
    add_row(label.id, time);
    ++events_;
  }
  if (schema.keys.empty()) return;
  add_attributes(schema, attributes);
  if (attributes_are_full()) row_limit_ = rows_;
}

void LaneBuilder::next_block() {
  write_block();
  labels_.resize(kMaxRows);
  times_.resize(kMaxRows);
  row_limit_ = kMaxRows;

  const size_t inherited = lane_->listed >= kInheritFromDepth ? lane_->listed : 0;
  header_ = {.kind = BlockKind::kLane,
             .clock = lane_->clock,
             .track = lane_->track,
             .sequence = lane_->blocks++,
             .inherited = static_cast<uint32_t>(inherited)};
  append_open_ranges(payload_, std::span(lane_->open).subspan(inherited));
  lane_->listed = lane_->open.size();
}

void LaneBuilder::write_block() {
  if (rows_ == 0) return;
  header_.first = times_[0];
  header_.last = times_[rows_ - 1];
  header_.events = events_;
  header_.open_at_end = lane_->open.size();
  append_column(payload_, ColumnId::kLabels, std::span(labels_).first(rows_));
  append_column(payload_, ColumnId::kTimes, std::span(times_).first(rows_), Coding::kDelta);
  writer().append(pack(header_, payload_), *lane_);
  rows_ = row_limit_ = events_ = 0;
}

void SpanBuilder::start(SpanTrack& track, ClockId clock, BlockKind kind) {
  track_ = &track;
  header_ = {.kind = kind, .clock = clock, .track = track.track, .first = UINT64_MAX};
}

void SpanBuilder::add(const Label& label, Ticks start, Ticks end, const Attributes& attributes) {
  if (labels_.size() == kMaxRows || attributes_are_full()) finish();
  end = std::max(start, end);
  labels_.push_back(index_of(label.id));
  starts_.push_back(start);
  durations_.push_back(end - start);
  add_attributes(*label.schema, attributes);
  header_.first = std::min(header_.first, start);
  header_.last = std::max(header_.last, end);
  if ((label.schema->traits & kOverhead) == 0) ++header_.events;
  if (label.schema->role == Role::kUnfinishedSpan) ++header_.unfinished;
}

void SpanBuilder::finish() {
  // An empty list of open spans still says something: that the last one is out of date.
  if (labels_.empty() && header_.kind == BlockKind::kSpans) return;
  header_.first = std::min(header_.first, header_.last);
  header_.sequence = track_->blocks++;
  std::vector<OpenRange> open;
  if (header_.kind == BlockKind::kOpenSpans) {
    for (size_t row = 0; row < labels_.size(); ++row) {
      open.push_back({LabelId{labels_[row]}, starts_[row]});
    }
  }
  Ticks previous_end = header_.first;
  for (size_t row = 0; row < starts_.size(); ++row) {
    const Ticks start = starts_[row];
    starts_[row] = zigzag(start - previous_end);
    previous_end = start + durations_[row];
  }
  append_column(payload_, ColumnId::kLabels, labels_);
  append_column(payload_, ColumnId::kGaps, starts_, Coding::kOffset);
  append_column(payload_, ColumnId::kDurations, durations_, Coding::kOffset);
  const std::string_view block = pack(header_, payload_);
  if (header_.kind == BlockKind::kOpenSpans) {
    writer().append(header_.track, {header_.clock, std::string(block), std::move(open)});
  } else {
    writer().append(block);
  }
  labels_.clear();
  starts_.clear();
  durations_.clear();
  start(*track_, header_.clock, header_.kind);
}

}  // namespace weft::trace
