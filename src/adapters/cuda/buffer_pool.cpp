#include "adapters/cuda/buffer_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace weft::cuda {
namespace {

constexpr size_t kMaxSpare = (16 << 20) / BufferPool::kBufferBytes;

}  // namespace

uint8_t* BufferPool::lend() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) {
    void* fresh = mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (fresh == MAP_FAILED) return nullptr;
    spare_.push_back(static_cast<uint8_t*>(fresh));
  }
  lent_.push_back(spare_.back());
  spare_.pop_back();
  return lent_.back();
}

void BufferPool::take_back(uint8_t* buffer, size_t used) {
  if (buffer == nullptr) return;
  std::memset(buffer, 0, used);
  const std::scoped_lock lock(mutex_);
  std::erase(lent_, buffer);
  if (spare_.size() < kMaxSpare) {
    spare_.push_back(buffer);
  } else {
    munmap(buffer, kBufferBytes);
  }
}

// A record starts with its kind, which is never zero.
bool BufferPool::any_records_held() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      lent_, [](const uint8_t* buffer) { return __atomic_load_n(buffer, __ATOMIC_RELAXED) != 0; });
}

}  // namespace weft::cuda
