#pragma once

#include <deque>
#include <mutex>

#include "adapters/cuda/kept.hpp"

namespace weft::cuda {

// What was decided for each call as it began, so that its work shares its fate however late that
// arrives. Only the changes from one call to the next are held. A call that was never seen goes
// with the one before it.
class Verdicts {
 public:
  // Beyond this the oldest are forgotten, long after CUPTI was made to give up their records.
  static constexpr size_t kMaxChanges = 1U << 19;

  explicit Verdicts(Kept first) : last_(first), first_(first) {}

  // Calls of different threads may come out of order.
  void note(uint64_t link, Kept kept);
  // Drops all after the calls seen so far, for when no more will be seen. Returns false if it can't
  // tell where that is, having seen none.
  bool close();

  // Calls with one verdict. It holds for those that had begun when it was asked for.
  struct Run {
    uint64_t first = 0;
    uint64_t end = 0;
    Kept kept = kNothing;

    [[nodiscard]] bool contains(uint64_t link) const { return link >= first && link < end; }
  };
  Run run_of(uint64_t link);

 private:
  struct Change {
    uint64_t link;
    Kept kept;
  };
  using Position = std::deque<Change>::iterator;

  Position first_after(uint64_t link);
  Kept kept_before(const Position& position);
  void set(uint64_t link, Kept kept);

  // A launch finds the caches cold, and the usual one touches only these three.
  alignas(64) std::mutex mutex_;
  uint64_t highest_ = 0;
  Kept last_;
  Kept first_;
  std::deque<Change> changes_;  // by link
};

}  // namespace weft::cuda
