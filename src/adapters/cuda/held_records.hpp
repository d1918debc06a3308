// CUPTI keeps a buffer until its last record has finished, which behind a deep queue or a kernel
// that hangs is seconds or never, and forcing it out would lose the unfinished ones for good. But a
// flush completes those that have finished, so they are read where they lie.
//
// NVIDIA doesn't document what a held buffer holds. This rests on what CUPTI 13.0 was seen to do,
// and with a CUPTI that does otherwise it finds nothing until the buffer is given back.
#pragma once

#include <map>
#include <set>
#include <span>

#include "adapters/cuda/activity.hpp"

namespace weft::cuda {

class HeldRecords {
 public:
  HeldRecords(const Cupti& cupti, Activity& activity) : cupti_(&cupti), activity_(&activity) {}

  // Records the work in these buffers that has finished, and names the kernels that hold up
  // streams.
  void read(std::span<uint8_t* const> buffers);

  // For each record of a buffer that was given back. Returns whether it has been recorded already.
  bool forget(const CUpti_Activity& record) { return recorded_.erase(&record) > 0; }

 private:
  using Stream = std::pair<uint32_t, uint32_t>;  // device, stream
  using FirstUnfinished = std::map<Stream, const CUpti_ActivityKernel9*>;
  struct Suspect {
    int64_t kernel;  // its grid id
    bool is_reported = false;
  };

  size_t size_of(uint32_t kind);
  void note_stuck(const FirstUnfinished& kernels);

  const Cupti* cupti_;
  Activity* activity_;
  std::map<uint32_t, size_t> sizes_;
  std::set<const CUpti_Activity*> recorded_;
  std::map<Stream, Suspect> suspects_;
  uint64_t last_look_ = 0;
};

}  // namespace weft::cuda
