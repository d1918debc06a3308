#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trace/lane_reader.hpp"

namespace weft::trace {

// Tells the events on tracks of spans apart, over the whole trace. Never 0.
enum class SpanId : uint64_t {};

constexpr SpanId span_id(TrackId track, size_t block, size_t row) {
  return SpanId{((uint64_t{index_of(track)} << 42) ^ (uint64_t{block} << 17) ^ row) + 1};
}

// One row of a track. It is valid until the stream's next call.
struct Event {
  TrackId track;
  LabelId label;
  Role role;
  Nanos time;
  Nanos end;  // Of a span; otherwise the same as `time`.
  SpanId id;  // These two only on a track of spans.
  FileId file;
  const Batch* batch;
  size_t row;

  [[nodiscard]] std::span<const uint64_t> values() const { return batch->values_of(row); }
};

// Merges tracks in order of time. It holds one block for each track that is live at that time.
// Every begin on a lane is followed by its end or its abandon.
class EventStream {
 public:
  EventStream(BlockReader& reader, std::span<const TrackId> tracks);
  // Only these parts of lanes. What is open where one starts has an end and no begin.
  EventStream(BlockReader& reader, std::span<const Stretch> lanes);

  // Returns null at the end.
  const Event* next();

 private:
  // A whole lane, or one block of spans, since those may overlap.
  struct Part {
    Nanos first;
    TrackId track;
    LanePlace from;
    std::optional<LanePlace> to;
  };
  struct Source {
    Part part;
    size_t rank;  // Breaks ties, the same way on every run.
    std::optional<LaneReader> lane;
    FileId file{};
    Batch batch;
    std::vector<uint32_t> order;  // Of spans: by start, the longer first.
    size_t position = 0;
    Nanos time = 0;

    [[nodiscard]] size_t row() const { return lane ? position : order[position]; }
  };

  void open(size_t rank);
  static bool advance(Source& source);
  static bool later(const std::unique_ptr<Source>& a, const std::unique_ptr<Source>& b) {
    return std::pair(a->time, a->rank) > std::pair(b->time, b->rank);
  }

  BlockReader* reader_;
  std::vector<Part> parts_;  // by first time
  size_t opened_ = 0;
  std::unique_ptr<Source> current_;  // Kept out of the heap, as it often comes next again.
  std::vector<std::unique_ptr<Source>> waiting_;
  Event event_{};
};

}  // namespace weft::trace
