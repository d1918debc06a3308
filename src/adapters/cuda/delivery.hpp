#pragma once

#include <map>
#include <mutex>
#include <set>

#include "adapters/cuda/activity.hpp"
#include "adapters/cuda/buffer_pool.hpp"
#include "adapters/cuda/guest_buffers.hpp"

namespace weft::cuda {

// Gets each of CUPTI's records into the trace once, and to the guest if there is one.
class Delivery {
 public:
  Delivery(const Cupti& cupti, const Links& links, GuestBuffers& guest)
      : cupti_(&cupti), guest_(&guest), activity_(links) {}

  BufferPool buffers;

  // For a buffer that CUPTI gives back.
  void take(uint8_t* buffer, size_t used);

  // CUPTI keeps a buffer until its last record has finished, which behind a deep queue or a kernel
  // that hangs is seconds or never; forcing it out would lose the unfinished ones for good. But a
  // flush fills in the times of those that have finished, so they are read where they lie. So is
  // the name of a kernel that holds up its stream.
  void read_held_buffers();

 private:
  struct Times {
    uint64_t start = 0;
    uint64_t end = 0;
    bool operator==(const Times&) const = default;
  };
  using Stream = std::pair<uint32_t, uint32_t>;  // device, stream
  using FirstUnfinished = std::map<Stream, const CUpti_ActivityKernel9*>;
  struct Suspect {
    int64_t kernel;  // its grid id

    bool is_reported = false;
  };

  void note_stuck(const FirstUnfinished& kernels);
  static Times times_of(const CUpti_Activity& record);
  [[nodiscard]] CUpti_Activity* next_record(uint8_t* buffer, size_t used,
                                            CUpti_Activity* after) const;

  const Cupti* cupti_;
  GuestBuffers* guest_;
  std::mutex mutex_;
  Activity activity_;
  std::map<const CUpti_Activity*, Times> seen_finished_;  // to be read if they stay the same
  std::set<const CUpti_Activity*> read_early_;
  std::map<Stream, Suspect> suspects_;
  uint64_t last_look_ = 0;
};

}  // namespace weft::cuda
