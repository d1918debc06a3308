#include "collector/arena.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/error.hpp"

namespace weft::collector {

using wire::ChunkIndex;

uint32_t affordable_chunks(size_t others) {
  constexpr rlim_t kFewest = 32;
  rlimit file_size{RLIM_INFINITY, RLIM_INFINITY};
  rlimit address_space = file_size;
  getrlimit(RLIMIT_FSIZE, &file_size);  // It holds for a memfd too.
  getrlimit(RLIMIT_AS, &address_space);
  if (file_size.rlim_cur < 2 * wire::kChunkBytes) {
    throw Error("the limit on file size (ulimit -f) leaves no room for shared memory");
  }
  // However many there are, these shares add up to about a quarter.
  const rlim_t share = address_space.rlim_cur / (8 + others) / (8 + others) * 2;
  return std::min<rlim_t>({wire::kMaxChunks, file_size.rlim_cur / wire::kChunkBytes,
                           std::max(kFewest, share / wire::kChunkBytes)});
}

// A memfd, unlike a file in /dev/shm, has no quota and needs no cleaning up after a kill.
Arena::Arena(uint32_t chunks, const wire::Settings& settings)
    : fd_(memfd_create("weft", MFD_CLOEXEC | MFD_ALLOW_SEALING)), chunks_(chunks) {
  const size_t bytes = chunks_ * wire::kChunkBytes;
  void* memory = MAP_FAILED;
  // Sealed, since a program that shrank it would kill the collector with SIGBUS.
  if (fd_ && ftruncate(fd_.get(), static_cast<off_t>(bytes)) == 0 &&
      fcntl(fd_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd_.get(), 0);
  }
  if (memory == MAP_FAILED) throw Error("no shared memory: {}", errno_text());
  madvise(memory, bytes, MADV_DONTDUMP);
  header_ = static_cast<wire::Header*>(memory);
  header_->settings = settings;
}

Arena::~Arena() {
  if (!is_left_to_fork_) {
    header_->control.end();
    header_->abandoned = 1;
    show_life();
  }
  munmap(header_, chunks_ * wire::kChunkBytes);
}

wire::Chunk* Arena::chunk(ChunkIndex index) const {
  if (index == wire::kNoChunk || index >= chunks_) return nullptr;
  return reinterpret_cast<wire::Chunk*>(header_) + index;
}

uint32_t Arena::chunks_in_use() const {
  return std::min<uint32_t>(header_->chunks_touched, chunks_);
}

std::vector<ChunkIndex> Arena::take_new_streams() const {
  std::vector<ChunkIndex> firsts;
  if (header_->new_streams == wire::kNoChunk) return firsts;
  ChunkIndex index = header_->new_streams.exchange(wire::kNoChunk);
  const uint32_t most = chunks_in_use();
  for (; chunk(index) != nullptr && firsts.size() < most; index = chunk(index)->link) {
    firsts.push_back(index);
  }
  std::ranges::reverse(firsts);
  return firsts;
}

void Arena::recycle(ChunkIndex index) const {
  wire::Chunk& spent = *chunk(index);
  spent.length.store(0, std::memory_order_relaxed);
  spent.next.store(wire::kNoChunk, std::memory_order_relaxed);
  uint64_t seen = header_->free_list;
  do {
    spent.link.store(static_cast<ChunkIndex>(seen), std::memory_order_relaxed);
  } while (!header_->free_list.compare_exchange_weak(seen, wire::next_free_list(seen, index)));
}

void Arena::show_life() const {
  ++header_->heartbeat;
  if (header_->waiters != 0) {
    header_->waiters = 0;
    syscall(SYS_futex, &header_->heartbeat, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }
}

}  // namespace weft::collector
