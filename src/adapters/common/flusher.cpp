#include "adapters/common/flusher.hpp"

#include "adapters/common/own_thread.hpp"

namespace weft::adapter {
namespace {

constexpr long kIntervalMillis = 40;
constexpr int kMillisForWorkInFlight = 1000;
constexpr int kMillisForTheThread = 5000;

}  // namespace

bool Flusher::start(const char* thread_name) {
  owner_ = getpid();
  return start_own_thread(thread_name, *this);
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
    source_->fetch_finished();
    if (request == kNone) continue;

    for (int waited = 0; waited < kMillisForWorkInFlight && source_->has_work_in_flight();
         waited += 5) {
      sleep_while(request_, request, 5);
      source_->fetch_finished();
    }
    source_->fetch_the_rest();
    request_ = request == kFlushAndStop ? kStopped : kNone;
    wake(request_);
  }
}

}  // namespace weft::adapter
