#include "adapters/cuda/delivery.hpp"

#include <unistd.h>

#include <utility>

#include "adapters/cuda/time_fields.hpp"
#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"
#include "wire/ticks.hpp"

namespace weft::cuda {

void Delivery::take(uint8_t* buffer, size_t used) {
  const probe::KeepErrno keep_errno;
  const std::scoped_lock lock(mutex_);
  const bool has_guest = guest_->begin_delivery();
  for (CUpti_Activity* record = next_record(buffer, used, nullptr); record != nullptr;) {
    CUpti_Activity* next = next_record(buffer, used, record);
    seen_finished_.erase(record);
    if (read_early_.erase(record) == 0) activity_.record(*record);
    if (has_guest) {
      guest_->offer({reinterpret_cast<const uint8_t*>(record),
                     next != nullptr ? reinterpret_cast<const uint8_t*>(next) : buffer + used});
    }
    record = next;
  }
  size_t dropped = 0;
  cupti_->cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped > 0) {
    probe::report_problem(problem::kLostDeviceRecords, dropped, "CUPTI had no room for them");
  }
  buffers.take_back(buffer, used);
}

void Delivery::read_held_buffers() {
  std::unique_lock lock(mutex_);
  FirstUnfinished unfinished;
  for (uint8_t* buffer : buffers.overdue()) {
    for (CUpti_Activity* record = nullptr;
         (record = next_record(buffer, BufferPool::kBufferBytes, record)) != nullptr;) {
      const Times times = times_of(*record);
      if (times.start != 0 && times.end != 0 && !read_early_.contains(record)) {
        seen_finished_[record] = times;
      } else if (times.end == 0 && record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
        const auto*& first = unfinished[{uint32_t{kernel->deviceId}, uint32_t{kernel->streamId}}];
        if (first == nullptr || kernel->correlationId < first->correlationId) first = kernel;
      }
    }
  }
  note_stuck(unfinished);
  if (seen_finished_.empty()) return;

  // A thread of CUPTI's may have been in the middle of writing one.
  lock.unlock();
  usleep(2000);
  lock.lock();
  for (const auto& [record, times] : std::exchange(seen_finished_, {})) {
    if (times_of(*record) != times) continue;
    activity_.record(*record);
    read_early_.insert(record);
  }
}

// A kernel is reported once, when it is first in line for the second time running.
void Delivery::note_stuck(const FirstUnfinished& kernels) {
  // The time given for it is from before the flush that showed it unfinished.
  const uint64_t since = std::exchange(last_look_, wire::read_clock(CLOCK_REALTIME));
  std::erase_if(suspects_, [&](const auto& suspect) { return !kernels.contains(suspect.first); });
  for (const auto& [stream, kernel] : kernels) {
    const auto known = suspects_.find(stream);
    if (known == suspects_.end() || known->second.kernel != kernel->gridId) {
      suspects_.insert_or_assign(stream, Suspect{kernel->gridId});
    } else if (!std::exchange(known->second.is_reported, true)) {
      activity_.record_stuck(*kernel, since);
    }
  }
}

// Zeros for a record that has not finished, or is not of work that lasts.
Delivery::Times Delivery::times_of(const CUpti_Activity& record) {
  const TimeFields fields = time_fields(record.kind);
  if (fields.count < 2) return {};
  const auto read = [&](size_t offset) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
    return __atomic_load_n(reinterpret_cast<const uint64_t*>(bytes + offset), __ATOMIC_ACQUIRE);
  };
  return {read(fields.offsets[0]), read(fields.offsets[1])};
}

CUpti_Activity* Delivery::next_record(uint8_t* buffer, size_t used, CUpti_Activity* after) const {
  const bool found =
      used > 0 && cupti_->cuptiActivityGetNextRecord(buffer, used, &after) == CUPTI_SUCCESS;
  return found && after->kind != CUPTI_ACTIVITY_KIND_INVALID ? after : nullptr;
}

}  // namespace weft::cuda
