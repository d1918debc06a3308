#include "adapters/cuda/buffer_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "wire/ticks.hpp"

namespace weft::cuda {
namespace {

constexpr size_t kMaxSpare = (16 << 20) / BufferPool::kBufferBytes;

// Up to the last word that is not zero.
size_t bytes_filled(const uint8_t* buffer) {
  const auto* words = reinterpret_cast<const uint64_t*>(buffer);
  size_t count = BufferPool::kBufferBytes / sizeof *words;
  while (count > 0 && __atomic_load_n(&words[count - 1], __ATOMIC_RELAXED) == 0) --count;
  return count * sizeof *words;
}

}  // namespace

uint8_t* BufferPool::lend() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) {
    void* fresh =
        mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) return nullptr;
    spare_.push_back(static_cast<uint8_t*>(fresh));
  }
  loans_.push_back({spare_.back(), {{0, wire::read_clock(CLOCK_MONOTONIC)}}});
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

bool BufferPool::any_lent() {
  const std::scoped_lock lock(mutex_);
  return !loans_.empty();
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

void BufferPool::note_delivered(std::span<const uint8_t> start) {
  const std::scoped_lock lock(mutex_);
  const auto loan = std::ranges::find(loans_, start.data(), &Loan::buffer);
  if (loan != loans_.end()) loan->delivered = std::max(loan->delivered, start.size());
}

uint64_t BufferPool::delivered_until() {
  const uint64_t now = wire::read_clock(CLOCK_MONOTONIC);
  uint64_t until = now;
  const std::scoped_lock lock(mutex_);
  for (Loan& loan : loans_) {
    std::vector<Level>& levels = loan.levels;
    const size_t filled = bytes_filled(loan.buffer);
    if (filled > levels.back().bytes) levels.push_back({filled});
    levels.back().until = std::max(levels.back().until, now);
    const auto pending = std::ranges::upper_bound(levels, loan.delivered, {}, &Level::bytes);
    levels.erase(levels.begin(), pending - 1);
    until = std::min(until, levels.front().until);
  }
  return delivered_until_ = std::max(delivered_until_, until);
}

}  // namespace weft::cuda
