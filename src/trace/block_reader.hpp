#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/progress.hpp"
#include "trace/block_codec.hpp"
#include "trace/trace.hpp"

namespace weft::trace {

struct BegunRange {
  LabelId label;
  Nanos start;
  bool operator==(const BegunRange&) const = default;
};

// One block's events, by column. A lane's rows are in order of time; spans are as they were
// written.
struct Batch {
  std::vector<LabelId> labels;
  std::vector<Nanos> times;
  std::vector<Nanos> ends;  // Only on a track of spans.

  // The ranges that a lane's block lists as open when it starts, above those that it inherits.
  std::vector<BegunRange> listed;
  size_t deepest = 0;  // No row of a lane nests deeper.

  // Attributes, if they were asked for.
  std::vector<uint32_t> value_ends;  // Where each row's values end. Empty if no row has any.
  std::vector<uint64_t> values;
  std::string text;

  [[nodiscard]] size_t size() const { return labels.size(); }
  // A value for each key of the row's schema; none if its begin was in a block that is lost.
  [[nodiscard]] std::span<const uint64_t> values_of(size_t row) const {
    if (value_ends.empty()) return {};
    const size_t first = row == 0 ? 0 : value_ends[row - 1];
    return {values.data() + first, value_ends[row] - first};
  }
  // These cut a lane's batch down to some of its rows.
  void keep_first(size_t rows);
  void drop_first(size_t rows);
  // What a value of type kText stands for.
  [[nodiscard]] std::string_view text_of(uint64_t value) const {
    return std::string_view(text).substr(value >> 32, value & UINT32_MAX);
  }
};

enum class WithAttributes : bool { kNo, kYes };

// Decodes blocks. It holds buffers and an open file, so each thread has its own.
class BlockReader {
 public:
  // `progress` advances by the stored bytes of each block that is read.
  BlockReader(const Trace& trace, WithAttributes attributes, Progress* progress = nullptr)
      : trace_(&trace), attributes_(attributes), progress_(progress) {}

  // Both return false for a damaged block, and note it in the trace. A lane's batch that is
  // returned never closes more ranges than are open.
  bool read(const Block& block, Batch& batch);
  bool verify(const Block& block);

  [[nodiscard]] const Trace& trace() const { return *trace_; }

 private:
  int file_of(const Block& block);
  bool decode(const Block& block, Batch& batch);
  std::span<uint64_t> column(ColumnId id);
  bool decode_labels(ColumnId id, const File& file, std::vector<LabelId>& labels);
  bool decode_lane(const Block& block, const ClockMap& clock, Batch& batch);
  bool decode_spans(const Block& block, const ClockMap& clock, Batch& batch);
  bool decode_attributes(const File& file, Batch& batch);

  const Trace* trace_;
  WithAttributes attributes_;
  Progress* progress_;
  FileId open_file_{};
  Fd fd_;
  BlockUnpacker unpacker_;
  std::vector<Column> columns_;
  std::vector<uint64_t> scratch_;
  std::vector<uint64_t> by_key_;
  std::vector<std::span<const uint64_t>> unread_;  // by key
};

// The total for a Progress that covers one reading of these tracks, or of all.
uint64_t stored_bytes(const Trace& trace, std::span<const TrackId> tracks);
uint64_t stored_bytes(const Trace& trace);

}  // namespace weft::trace
