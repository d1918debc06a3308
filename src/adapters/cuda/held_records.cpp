#include "adapters/cuda/held_records.hpp"

#include <unistd.h>

#include <array>
#include <utility>
#include <vector>

#include "adapters/cuda/time_fields.hpp"
#include "wire/ticks.hpp"

namespace weft::cuda {
namespace {

// Set in a record's kind until it is complete. cuptiActivityGetNextRecord stops at such a record.
constexpr uint32_t kIncomplete = 1U << 31;

template <class Number>
Number read_at(const uint8_t* bytes) {
  return __atomic_load_n(reinterpret_cast<const Number*>(bytes), __ATOMIC_ACQUIRE);
}

struct Finished {
  const uint8_t* record;
  uint64_t start = 0;
  uint64_t end = 0;
  bool operator==(const Finished&) const = default;
};

// The times are zero unless it is a complete record that has some.
Finished look_at(const uint8_t* record) {
  const auto kind = read_at<uint32_t>(record);
  if ((kind & kIncomplete) != 0) return {record};
  const TimeFields fields = time_fields(static_cast<CUpti_ActivityKind>(kind));
  if (fields.count == 0) return {record};
  return {record, read_at<uint64_t>(record + fields.offsets[0]),
          read_at<uint64_t>(record + fields.offsets[fields.count > 1 ? 1 : 0])};
}

}  // namespace

size_t HeldRecords::read(std::span<uint8_t* const> buffers) {
  std::vector<Finished> finished;
  FirstUnfinished unfinished;
  for (const uint8_t* buffer : buffers) {
    const uint8_t* const end = buffer + BufferPool::kBufferBytes;
    for (const uint8_t* record = buffer; record != end;) {
      const auto kind = read_at<uint32_t>(record);
      const size_t size = size_of(kind & ~kIncomplete);
      if (size == 0 || size > static_cast<size_t>(end - record)) break;
      if (kind == (kIncomplete | CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
        const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
        const auto*& first = unfinished[uint32_t{kernel->deviceId}];
        if (first == nullptr || kernel->correlationId < first->correlationId) first = kernel;
      }
      if ((kind & kIncomplete) != 0) break;
      const Finished seen = look_at(record);
      if (seen.start != 0 && seen.end != 0 &&
          !recorded_.contains(reinterpret_cast<const CUpti_Activity*>(record))) {
        finished.push_back(seen);
      }
      record += size;
    }
  }
  activity_->begin_batch();
  const size_t longest = note_stuck(unfinished);

  if (!finished.empty()) usleep(1000);  // A thread of CUPTI's may have been writing one.
  for (const Finished& seen : finished) {
    if (look_at(seen.record) != seen) continue;
    activity_->record(
        **recorded_.insert(reinterpret_cast<const CUpti_Activity*>(seen.record)).first);
  }
  for (const uint8_t* buffer : buffers) note_delivered(buffer);
  return longest;
}

void HeldRecords::note_delivered(const uint8_t* buffer) {
  size_t bytes = 0;
  while (bytes < BufferPool::kBufferBytes) {
    const auto kind = read_at<uint32_t>(buffer + bytes);
    const size_t size = (kind & kIncomplete) == 0 ? size_of(kind) : 0;
    if (size == 0 ||
        (Activity::is_work(static_cast<CUpti_ActivityKind>(kind)) &&
         !recorded_.contains(reinterpret_cast<const CUpti_Activity*>(buffer + bytes)))) {
      break;
    }
    bytes += size;
  }
  pool_->note_delivered({buffer, std::min(bytes, BufferPool::kBufferBytes)});
}

// Sizes differ between releases, so CUPTI is asked to step over a record in a buffer of nothing but
// that kind. Zero if it won't.
size_t HeldRecords::size_of(uint32_t kind) {
  const auto [known, is_new] = sizes_.try_emplace(kind, 0);
  if (is_new && kind != CUPTI_ACTIVITY_KIND_INVALID) {
    alignas(8) std::array<uint32_t, 512> kinds{};
    kinds.fill(kind);
    auto* const bytes = reinterpret_cast<uint8_t*>(kinds.data());
    auto* record = reinterpret_cast<CUpti_Activity*>(bytes);
    if (cupti_->cuptiActivityGetNextRecord(bytes, sizeof kinds, &record) == CUPTI_SUCCESS) {
      known->second = reinterpret_cast<uint8_t*>(record) - bytes;
    }
  }
  return known->second;
}

// A kernel is reported once, when it is first in line for the second time running.
size_t HeldRecords::note_stuck(const FirstUnfinished& kernels) {
  // The time given for it is from before the flush that showed it unfinished.
  const uint64_t since = std::exchange(last_look_, wire::read_clock(CLOCK_REALTIME));
  std::erase_if(suspects_, [&](const auto& suspect) { return !kernels.contains(suspect.first); });
  size_t longest = 0;
  for (const auto& [device, kernel] : kernels) {
    Suspect& suspect = suspects_[device];
    if (suspect.kernel != kernel->gridId) suspect = {kernel->gridId};
    if (++suspect.looks == 2) activity_->record_stuck(*kernel, since);
    longest = std::max(longest, suspect.looks);
  }
  return longest;
}

}  // namespace weft::cuda
