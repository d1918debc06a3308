#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "adapters/common/flusher.hpp"
#include "adapters/cuda/activity.hpp"
#include "adapters/cuda/buffer_pool.hpp"
#include "adapters/cuda/guest_buffers.hpp"
#include "adapters/cuda/held_records.hpp"

namespace weft::cuda {

// Gets each of CUPTI's records into the trace once, and to the guest if there is one.
class Delivery final : public adapter::Flusher::Source {
 public:
  Delivery(const Cupti& cupti, Links& links, Verdicts& verdicts, Graphs& graphs,
           GuestBuffers& guest)
      : cupti_(&cupti),
        graphs_(&graphs),
        guest_(&guest),
        activity_(links, verdicts, graphs),
        held_(cupti, buffers, activity_) {}

  BufferPool buffers;

  // For a buffer that CUPTI gives back. It is only put aside, so that CUPTI is never kept waiting.
  void take(uint8_t* buffer, size_t used);

  // Has CUPTI give back what it will, and deals with all that it has given back.
  CUptiResult flush(uint32_t flags);
  // Call at regular intervals, after a flush.
  void read_held_buffers();
  // Tells those who wait for work, tools and destroyed graphs, how much of it has been delivered.
  void announce_progress();

 private:
  void fetch_finished() override;
  bool has_work_in_flight() override { return buffers.any_records_held(); }
  void fetch_the_rest() override;
  void deliver(std::span<uint8_t> buffer);

  const Cupti* cupti_;
  Graphs* graphs_;
  GuestBuffers* guest_;
  std::mutex returned_mutex_;
  std::vector<std::span<uint8_t>> returned_;
  std::recursive_mutex mutex_;  // A guest's callback may flush.
  Activity activity_;
  HeldRecords held_;
};

}  // namespace weft::cuda
