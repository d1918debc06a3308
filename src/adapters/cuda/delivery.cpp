#include "adapters/cuda/delivery.hpp"

#include <utility>

#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"
#include "probe/runtimes.hpp"

namespace weft::cuda {
namespace {

// A kernel that runs for the life of the program would hold back every record after it. When it has
// for this many looks, and they take this much memory, its own time is given up to get theirs.
constexpr size_t kPatientLooks = 50;
constexpr size_t kMaxHeldBuffers = (40 << 20) / BufferPool::kBufferBytes;

}  // namespace

void Delivery::fetch_finished() {
  // Even a flush of nothing disturbs the threads that launch.
  if (buffers.any_lent()) flush(0);
  read_held_buffers();
  announce_progress();
}

void Delivery::fetch_the_rest() {
  flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  announce_progress();
}

void Delivery::take(uint8_t* buffer, size_t used) {
  const probe::KeepErrno keep_errno;
  const std::scoped_lock lock(returned_mutex_);
  returned_.emplace_back(buffer, used);
}

CUptiResult Delivery::flush(uint32_t flags) {
  const probe::KeepErrno keep_errno;
  const CUptiResult result = cupti_->cuptiActivityFlushAll(flags);
  size_t dropped = 0;
  cupti_->cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped > 0)
    probe::report_problem(problem::kLostDeviceRecords, dropped, "CUPTI had no room for them");

  const std::scoped_lock lock(mutex_);
  std::unique_lock returned_lock(returned_mutex_);
  const auto returned = std::exchange(returned_, {});
  returned_lock.unlock();
  for (const std::span<uint8_t> buffer : returned) deliver(buffer);
  return result;
}

void Delivery::read_held_buffers() {
  std::unique_lock lock(mutex_);
  const std::vector<uint8_t*> overdue = buffers.overdue();
  const size_t looks = held_.read(overdue);
  lock.unlock();
  if (looks >= kPatientLooks && overdue.size() >= kMaxHeldBuffers)
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void Delivery::announce_progress() {
  if (!probe::is_observed() && !graphs_->any_destroyed()) return;
  std::unique_lock lock(mutex_);
  const uint64_t until = buffers.delivered_until();
  lock.unlock();
  graphs_->forget_destroyed(until);
  probe::work_delivered(probe::Runtime::kCuda, until);
}

void Delivery::deliver(std::span<uint8_t> buffer) {
  const auto next_after = [&](CUpti_Activity* record) {
    const bool found =
        !buffer.empty() &&
        cupti_->cuptiActivityGetNextRecord(buffer.data(), buffer.size(), &record) == CUPTI_SUCCESS;
    return found ? record : nullptr;
  };
  activity_.begin_batch();
  const bool has_guest = guest_->begin_delivery();
  for (CUpti_Activity* record = next_after(nullptr); record != nullptr;) {
    CUpti_Activity* next = next_after(record);
    if (!held_.forget(*record)) activity_.record(*record);
    if (has_guest) {
      guest_->offer({reinterpret_cast<const uint8_t*>(record),
                     next != nullptr ? reinterpret_cast<const uint8_t*>(next)
                                     : buffer.data() + buffer.size()});
    }
    record = next;
  }
  buffers.take_back(buffer.data(), buffer.size());
}

}  // namespace weft::cuda
