// Turn a track's events into blocks. A track keeps only what must last from block to block; the
// rows live in a builder, which can serve one track after another.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "trace/writer.hpp"

namespace weft::trace {

// An event's attributes: a value for each key of its schema. The value of a text is its length,
// and the texts follow one another in `text`.
struct Attributes {
  std::span<const uint64_t> values;
  std::string_view text;
};

// What both builders share: attribute columns, and the way into the file.
class BlockBuilder {
 protected:
  explicit BlockBuilder(Writer& writer) : writer_(&writer) {}

  void add_attributes(const Schema& schema, const Attributes& attributes);
  [[nodiscard]] bool attributes_are_full() const { return attribute_bytes_ >= (1U << 20); }
  // Adds the attribute columns to the payload and returns the block. That is valid until the next.
  std::string_view pack(const BlockHeader& header, Payload& payload);
  [[nodiscard]] Writer& writer() const { return *writer_; }

 private:
  Writer* writer_;
  std::vector<std::vector<uint64_t>> columns_;  // by key
  std::string text_;
  size_t attribute_bytes_ = 0;
  BlockPacker packer_;
};

class LaneBuilder : BlockBuilder {
 public:
  explicit LaneBuilder(Writer& writer);

  // Rows go to this lane until finish().
  void start(Lane& lane);
  void finish();

  // The caller keeps the depth between 0 and kMaxDepth.
  void begin(LabelId label, Ticks time) {
    time = add_row(label, time);
    lane_->open.push_back({label, time});
    ++events_;
  }
  void end(Ticks time) { close(end_.id, time); }
  void abandon(Ticks time);
  // For a label of any role that lanes have.
  void add(const Label& label, Ticks time, const Attributes& attributes = {});

 private:
  static constexpr size_t kMaxRows = 32768;

  Ticks add_row(LabelId label, Ticks time) {
    if (rows_ == row_limit_) [[unlikely]] {
      next_block();
    }
    // Counters of different cores can differ by a few ticks, and time on a lane never runs back.
    lane_->latest = std::max(lane_->latest, time);
    labels_[rows_] = index_of(label);
    return times_[rows_++] = lane_->latest;
  }
  void close(LabelId label, Ticks time) {
    add_row(label, time);
    lane_->open.pop_back();
    lane_->listed = std::min(lane_->listed, lane_->open.size());
  }
  void close_unfinished(LabelId label, Ticks time);
  void next_block();
  void write_block();

  Label end_;
  Label abandon_;
  Lane* lane_ = nullptr;
  std::vector<uint32_t> labels_;
  std::vector<uint64_t> times_;
  size_t rows_ = 0;
  size_t row_limit_ = 0;
  size_t events_ = 0;
  BlockHeader header_;
  Payload payload_;
};

struct SpanTrack {
  TrackId track{};
  uint32_t blocks = 0;
};

class SpanBuilder : BlockBuilder {
 public:
  explicit SpanBuilder(Writer& writer) : BlockBuilder(writer) {}

  // Rows go to this track until finish(). They may come in any order.
  void start(SpanTrack& track, ClockId clock, BlockKind kind = BlockKind::kSpans);
  void finish();

  void add(const Label& label, Ticks start, Ticks end, const Attributes& attributes = {});

  // What fits in one block, and so in a list of open spans.
  static constexpr size_t kMaxRows = 65536;

 private:
  SpanTrack* track_ = nullptr;
  std::vector<uint32_t> labels_;
  std::vector<uint64_t> starts_;
  std::vector<uint64_t> durations_;
  BlockHeader header_;
  Payload payload_;
};

}  // namespace weft::trace
