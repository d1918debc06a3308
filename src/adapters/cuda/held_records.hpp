// CUPTI keeps a buffer until its last record has finished, which behind a deep queue or a kernel
// that hangs is seconds or never, and forcing it out loses the unfinished ones for good. But a
// flush completes a device's records in order of launch, up to the first that has not finished, so
// those are read where they lie.
//
// NVIDIA doesn't document what a held buffer holds. This rests on what CUPTI 13.0 was seen to do.
#pragma once

#include <map>
#include <set>
#include <span>

#include "adapters/cuda/activity.hpp"
#include "adapters/cuda/buffer_pool.hpp"

namespace weft::cuda {

class HeldRecords {
 public:
  HeldRecords(const Cupti& cupti, BufferPool& pool, Activity& activity)
      : cupti_(&cupti), pool_(&pool), activity_(&activity) {}

  // Records the complete work in these buffers, and names the kernel that each device's are held up
  // by. Returns for how many calls running one kernel has done that.
  size_t read(std::span<uint8_t* const> buffers);

  // For each record of a buffer that was given back. Returns whether it has been recorded already.
  bool forget(const CUpti_Activity& record) { return recorded_.erase(&record) > 0; }

 private:
  using FirstUnfinished = std::map<uint32_t, const CUpti_ActivityKernel9*>;  // by device
  struct Suspect {
    int64_t kernel = -1;  // its grid id
    size_t looks = 0;
  };

  void note_delivered(const uint8_t* buffer);
  size_t size_of(uint32_t kind);
  size_t note_stuck(const FirstUnfinished& kernels);

  const Cupti* cupti_;
  BufferPool* pool_;
  Activity* activity_;
  std::map<uint32_t, size_t> sizes_;
  std::set<const CUpti_Activity*> recorded_;
  std::map<uint32_t, Suspect> suspects_;
  uint64_t last_look_ = 0;
};

}  // namespace weft::cuda
