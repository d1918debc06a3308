#include "trace/verify.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "trace/block_reader.hpp"

namespace weft::trace {
namespace {

bool agrees_with_header(const Trace& trace, const Block& block, const Batch& batch) {
  uint32_t events = 0;
  uint32_t unfinished = 0;
  for (size_t row = 0; row < batch.size(); ++row) {
    const Schema& schema = trace.schema(batch.labels[row]);
    if (batch.values_of(row).size() != schema.keys.size()) return false;
    const bool closes = schema.role == Role::kEnd || schema.role == Role::kAbandon;
    if (!closes && (schema.traits & kOverhead) == 0) ++events;
    if (schema.role == Role::kAbandon || schema.role == Role::kUnfinishedSpan) ++unfinished;
  }
  if (events != block.header.events || unfinished != block.header.unfinished) return false;
  return batch.size() == 0 ||
         (std::ranges::min(batch.times) == block.first &&
          std::ranges::max(batch.ends.empty() ? batch.times : batch.ends) == block.last);
}

// Follows a lane's open ranges through its blocks.
class LaneCheck {
 public:
  // After a block that is missing or doesn't fit, what follows is checked only against itself.
  bool follows_on(const Trace& trace, const Block& block, const Batch& batch) {
    const size_t inherited = block.header.inherited;
    const bool fits =
        block.header.sequence == next_sequence_ && block.first >= latest_ &&
        inherited + batch.listed.size() == open_.size() &&
        std::equal(batch.listed.begin(), batch.listed.end(), open_.data() + inherited, same);
    if (!fits) open_.assign(inherited, kUnknown);
    open_.resize(inherited);
    open_.insert(open_.end(), batch.listed.begin(), batch.listed.end());
    for (size_t row = 0; row < batch.size(); ++row) {
      const Role role = trace.roles[batch.labels[row]];
      if (role == Role::kBegin) open_.push_back({batch.labels[row], batch.times[row]});
      if (role == Role::kEnd || role == Role::kAbandon) open_.pop_back();
    }
    next_sequence_ = block.header.sequence + 1;
    latest_ = block.last;
    return fits;
  }

 private:
  static constexpr BegunRange kUnknown{Trace::kAbandonLabel, 0};
  static bool same(const BegunRange& listed, const BegunRange& known) {
    return known == listed || known == kUnknown;
  }

  std::vector<BegunRange> open_;
  uint32_t next_sequence_ = 0;
  Nanos latest_ = -kTimeLimit;
};

void verify_track(const Trace& trace, TrackId track, Progress& progress) {
  BlockReader reader(trace, WithAttributes::kYes, &progress);
  Batch batch;
  LaneCheck lane;
  const std::vector<Block>& blocks = trace.blocks[track];
  // What came before a later segment may have been deleted.
  bool after_gap = !blocks.empty() && trace.files[blocks[0].file].segment > 0;
  for (const Block& block : blocks) {
    if (!reader.read(block, batch)) {
      after_gap = true;
      continue;
    }
    const bool follows_on = !is_of_lane(block.header.kind) || lane.follows_on(trace, block, batch);
    if (!agrees_with_header(trace, block, batch) || !(follows_on || after_gap)) {
      trace.note_damage(block.file, block.offset);
    }
    after_gap = false;
  }
}

}  // namespace

void verify(const Trace& trace, size_t workers) {
  Progress progress("verifying the trace", stored_bytes(trace));
  parallel_for(trace.tracks.size(), workers, [&](size_t track, size_t /*worker*/) {
    verify_track(trace, static_cast<TrackId>(track), progress);
  });
}

}  // namespace weft::trace
