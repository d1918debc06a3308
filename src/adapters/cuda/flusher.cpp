#include "adapters/cuda/flusher.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "probe/guards.hpp"

namespace weft::cuda {
namespace {

constexpr long kIntervalMillis = 40;
constexpr int kMillisForWorkInFlight = 1000;
constexpr int kMillisForTheThread = 5000;

void sleep_while(std::atomic<uint32_t>& word, uint32_t value, long millis) {
  const timespec timeout{.tv_nsec = millis * 1'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &timeout, nullptr, 0);
}

void wake(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace

bool Flusher::start(void (*on_disconnect)()) {
  on_disconnect_ = on_disconnect;
  const probe::Undisturbed undisturbed;  // The thread inherits the mask, and so takes no signals.
  pthread_t thread{};
  const auto main = [](void* self) -> void* {
    static_cast<Flusher*>(self)->run();
    return nullptr;
  };
  if (pthread_create(&thread, nullptr, main, this) != 0) return false;
  pthread_setname_np(thread, "weft-cuda");
  pthread_detach(thread);
  owner_ = getpid();
  return true;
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
    delivery_->flush(0);
    delivery_->read_held_buffers();
    if (on_disconnect_ != nullptr && probe::settings() == nullptr)
      std::exchange(on_disconnect_, nullptr)();
    if (request == kNone) continue;

    for (int waited = 0; waited < kMillisForWorkInFlight && delivery_->buffers.any_records_held();
         waited += 5) {
      sleep_while(request_, request, 5);
      delivery_->flush(0);
    }
    delivery_->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    request_ = request == kFlushAndStop ? kStopped : kNone;
    wake(request_);
  }
}

}  // namespace weft::cuda
