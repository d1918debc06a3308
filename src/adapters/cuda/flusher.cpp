#include "adapters/cuda/flusher.hpp"

#include "adapters/cuda/own_thread.hpp"

namespace weft::cuda {
namespace {

constexpr long kIntervalMillis = 40;
constexpr int kMillisForWorkInFlight = 1000;
constexpr int kMillisForTheThread = 5000;

}  // namespace

bool Flusher::start() {
  owner_ = getpid();
  return start_own_thread("weft-cuda", *this);
}

void Flusher::flush_all(bool for_good) {
  const probe::KeepErrno keep_errno;
  if (owner_ != getpid()) return;
  const uint32_t wanted = for_good ? kFlushAndStop : kFlush;
  uint32_t seen = kNone;
  if (request_.compare_exchange_strong(seen, wanted)) seen = wanted;
  if (seen == kStopped) return;
  wake(request_);
  for (int waited = 0; waited < kMillisForTheThread && request_ == seen; waited += 10) {
    sleep_while(request_, seen, 10);
  }
}

void Flusher::run() {
  while (request_ != kStopped) {
    sleep_while(request_, kNone, kIntervalMillis);
    const uint32_t request = request_;
    // Even a flush of nothing disturbs the threads that launch.
    if (delivery_->buffers.any_lent()) delivery_->flush(0);
    delivery_->read_held_buffers();
    delivery_->announce_progress();
    if (request == kNone) continue;

    for (int waited = 0; waited < kMillisForWorkInFlight && delivery_->buffers.any_records_held();
         waited += 5) {
      sleep_while(request_, request, 5);
      delivery_->flush(0);
    }
    delivery_->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    delivery_->announce_progress();
    request_ = request == kFlushAndStop ? kStopped : kNone;
    wake(request_);
  }
}

}  // namespace weft::cuda
