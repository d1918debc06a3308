#include "adapters/cuda/buffer_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::cuda {
namespace {

constexpr size_t kMaxSpare = (16 << 20) / BufferPool::kBufferBytes;

}  // namespace

uint8_t* BufferPool::lend() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) {
    void* fresh =
        mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) return nullptr;
    spare_.push_back(static_cast<uint8_t*>(fresh));
  }
  loans_.push_back({spare_.back()});
  spare_.pop_back();
  return loans_.back().buffer;
}

void BufferPool::take_back(uint8_t* buffer, size_t used) {
  if (buffer == nullptr) return;
  std::memset(buffer, 0, used);
  const std::scoped_lock lock(mutex_);
  std::erase_if(loans_, [buffer](const Loan& loan) { return loan.buffer == buffer; });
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
      loans_, [](const Loan& loan) { return __atomic_load_n(loan.buffer, __ATOMIC_RELAXED) != 0; });
}

std::vector<uint8_t*> BufferPool::overdue() {
  const std::scoped_lock lock(mutex_);
  std::vector<uint8_t*> buffers;
  for (Loan& loan : loans_) {
    if (std::exchange(loan.was_seen, true)) buffers.push_back(loan.buffer);
  }
  return buffers;
}

}  // namespace weft::cuda
