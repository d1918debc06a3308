#pragma once

#include <optional>
#include <vector>

#include "trace/block_reader.hpp"

namespace weft::trace {

// No row that a LaneReader gives for these blocks is earlier.
Nanos earliest_row(std::span<const Block> lane);

// A row of one of a lane's blocks.
struct LanePlace {
  size_t block = 0;
  size_t row = 0;
};

// A lane's rows from one place up to another.
struct Stretch {
  TrackId lane{};
  LanePlace from;
  std::optional<LanePlace> to;  // Without it, all the rest, and what is left open is abandoned.
};

// Reads a lane, or a run of its blocks, as batches that always fit together: across a damaged or
// missing block it adds the begins and abandons that keep the nesting right, and at the lane's end
// it abandons what is still open.
class LaneReader {
 public:
  LaneReader(BlockReader& reader, TrackId lane) : LaneReader(reader, Stretch{lane}) {}
  // Stretches that cover a lane give the same rows as the whole, even if it is damaged.
  LaneReader(BlockReader& reader, const Stretch& stretch);
  // Only the blocks from `first` up to `end`.
  LaneReader(BlockReader& reader, TrackId lane, size_t first, size_t end);

  // The ranges that are open before the first batch, outermost first. None at a lane's start.
  [[nodiscard]] const std::vector<BegunRange>& initially_open() const { return initially_open_; }

  bool next(Batch& batch);

  // Those that are open after the lane's last block. It reads no more than it needs for that.
  std::vector<BegunRange> finally_open();

 private:
  // The open ranges, as far as one block knows them.
  struct PartialStack {
    size_t unknown;  // How many lie outside those in `inner`.
    std::vector<BegunRange> inner;
  };
  void skip_rows(size_t rows);
  bool read_next_block(Batch& batch);
  void move_past(size_t index);
  std::optional<PartialStack> stack_after(size_t index);
  std::optional<std::vector<BegunRange>> complete(size_t index, PartialStack stack);
  std::optional<std::vector<BegunRange>> open_after(size_t index);
  bool bridge_gap(size_t index, Batch& batch);

  BlockReader* reader_;
  TrackId lane_;
  std::span<const Block> blocks_;
  size_t next_;
  std::optional<LanePlace> to_;
  Batch first_batch_;         // What is left of a block that the stretch starts in.
  size_t bridging_rows_ = 0;  // Those that were put in front of the last block.
  std::vector<BegunRange> initially_open_;
  std::optional<size_t> last_read_;
  size_t depth_ = 0;
  Nanos latest_ = earliest_row(blocks_);
};

}  // namespace weft::trace
