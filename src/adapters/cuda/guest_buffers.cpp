#include "adapters/cuda/guest_buffers.hpp"

#include <cstring>
#include <utility>

#include "adapters/cuda/time_fields.hpp"
#include "wire/ticks.hpp"

namespace weft::cuda {
namespace {

// CUPTI gives records of these kinds to whoever enabled another.
CUpti_ActivityKind companion_of(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY) return CUPTI_ACTIVITY_KIND_MEMCPY2;
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) return CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  if (kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION) return CUPTI_ACTIVITY_KIND_CUDA_EVENT;
  return kind;
}

}  // namespace

void GuestBuffers::set_callbacks(CUpti_BuffersCallbackRequestFunc request,
                                 CUpti_BuffersCallbackCompleteFunc complete) {
  const std::scoped_lock lock(mutex_);
  if (complete != complete_) hand_over();
  request_ = request;
  complete_ = complete;
}

void GuestBuffers::set_clock(CUpti_TimestampCallbackFunc clock) {
  const std::scoped_lock lock(mutex_);
  clock_ = clock;
  if (clock != nullptr) first_ = latest_ = read_both_clocks();
}

bool GuestBuffers::read_clock(uint64_t* now) {
  const std::scoped_lock lock(mutex_);
  if (clock_ == nullptr || now == nullptr) return false;
  *now = clock_();
  return true;
}

void GuestBuffers::enable(CUpti_ActivityKind kind) {
  const std::scoped_lock lock(mutex_);
  enabled_[kind] = delivered_[kind] = delivered_[companion_of(kind)] = true;
  borrow();  // Kineto doesn't flush unless it has lent a buffer out.
}

void GuestBuffers::disable(CUpti_ActivityKind kind) {
  const std::scoped_lock lock(mutex_);
  enabled_[kind] = false;
}

GuestBuffers::Kinds GuestBuffers::enabled() {
  const std::scoped_lock lock(mutex_);
  return enabled_;
}

bool GuestBuffers::begin_delivery() {
  const std::scoped_lock lock(mutex_);
  if (delivered_.none()) return false;
  if (clock_ != nullptr) latest_ = read_both_clocks();
  return true;
}

void GuestBuffers::offer(std::span<const uint8_t> record) {
  const std::scoped_lock lock(mutex_);
  const auto kind = reinterpret_cast<const CUpti_Activity*>(record.data())->kind;
  if (kind >= delivered_.size() || !delivered_[kind]) return;
  if (used_ + record.size() > size_) hand_over();
  borrow();
  if (used_ + record.size() > size_) return;  // The guest has declined to give a buffer.

  uint8_t* copy = buffer_ + used_;
  std::memcpy(copy, record.data(), record.size());
  used_ += record.size();
  if (clock_ == nullptr || latest_.cupti == first_.cupti) return;
  // Reckoned from the latest reading, which is never far from the record's own time.
  const double rate = static_cast<double>(latest_.guest - first_.guest) /
                      static_cast<double>(latest_.cupti - first_.cupti);
  const TimeFields fields = time_fields(kind);
  for (const size_t offset : std::span(fields.offsets).first(fields.count)) {
    if (offset + sizeof(uint64_t) > record.size()) continue;  // in an older release's record
    auto& time = *reinterpret_cast<uint64_t*>(copy + offset);
    const auto since = static_cast<double>(static_cast<int64_t>(time - latest_.cupti));
    if (time != 0) time = latest_.guest + static_cast<int64_t>(since * rate);
  }
}

void GuestBuffers::flush() {
  const std::scoped_lock lock(mutex_);
  hand_over();
  if (enabled_.any()) {
    borrow();
  } else {
    delivered_.reset();
  }
}

GuestBuffers::Reading GuestBuffers::read_both_clocks() const {
  Reading best;
  uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = wire::read_clock(CLOCK_REALTIME);
    const uint64_t guest = clock_();
    const uint64_t width = wire::read_clock(CLOCK_REALTIME) - before;
    if (width < tightest) best = {before + (width / 2), guest};
    tightest = std::min(tightest, width);
  }
  return best;
}

void GuestBuffers::hand_over() {
  if (buffer_ == nullptr) return;
  complete_(nullptr, 0, std::exchange(buffer_, nullptr), std::exchange(size_, 0),
            std::exchange(used_, 0));
}

void GuestBuffers::borrow() {
  if (buffer_ != nullptr || request_ == nullptr) return;
  size_t most_records = 0;
  request_(&buffer_, &size_, &most_records);
  if (buffer_ == nullptr) size_ = 0;
}

}  // namespace weft::cuda
