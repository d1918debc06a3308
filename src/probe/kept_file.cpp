#include "probe/kept_file.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "probe/connection.hpp"

namespace weft::probe {
namespace {

using Kind = KeptFile::Kind;

// The child of a fork inherits this list along with the descriptors. It closes them as it needs
// their places, so that the share holds over any number of generations.
struct Place {
  std::atomic<pid_t> owner;  // 0 if it is free
  KeptFile file;
};
std::array<Place, 4096> places;

__thread std::atomic<uint64_t> bytes_read __attribute__((tls_model("initial-exec"))) = 0;

// 0 if it is no open file of that kind.
uint64_t identity_of(int fd, Kind kind) {
  if (kind == Kind::kPerfEvent) {  // These all share one inode.
    uint64_t id = 0;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
  }
  struct stat status{};
  return syscall(SYS_fstat, fd, &status) == 0 ? (uint64_t{status.st_dev} << 32) ^ status.st_ino : 0;
}

// Returns its number, counted from 1, or 0 if the first `count` are all taken.
uint16_t claim_place(size_t count) {
  const Connection* self = connection();
  for (size_t index = 0; self != nullptr && index < count; ++index) {
    Place& place = places[index];
    pid_t owner = place.owner;
    if (owner == self->pid || !place.owner.compare_exchange_strong(owner, self->pid)) continue;
    if (const int inherited = place.file.get(); inherited >= 0) close_quietly(inherited);
    return index + 1;
  }
  return 0;
}

}  // namespace

bool KeptFile::keep(int fd, Kind kind) {
  close();
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t share = std::min<rlim_t>(limit.rlim_cur / 4, places.size());
  // A file of /proc can be opened for each reading instead, so those leave room for perf events.
  place_ = claim_place(kind == Kind::kProcFile ? share / 4 : share);
  if (place_ == 0) return false;
  // Where the limit allows, above all that select() can handle.
  fd_ = fcntl(fd, F_DUPFD_CLOEXEC, std::min<rlim_t>(limit.rlim_cur - share, FD_SETSIZE));
  kind_ = kind;
  identity_ = identity_of(fd, kind);
  places[place_ - 1].file = *this;
  if (get() >= 0) return true;
  if (fd_ >= 0 && identity_ == 0) close_quietly(fd_);
  close();
  return false;
}

void KeptFile::close() {
  if (place_ == 0) return;
  if (const int fd = get(); fd >= 0) close_quietly(fd);
  Place& place = places[place_ - 1];
  *this = place.file = {};
  place.owner = 0;
}

int KeptFile::get() const {
  const int fd = fd_;
  return identity_ != 0 && identity_of(fd, kind_) == identity_ ? fd : -1;
}

void close_quietly(int fd) { syscall(SYS_close, fd); }

ssize_t read_quietly(int fd, std::span<std::byte> into, off_t offset) {
  const ssize_t got =
      syscall(offset < 0 ? SYS_read : SYS_pread64, fd, into.data(), into.size(), offset);
  if (got > 0) bytes_read.fetch_add(got, std::memory_order_relaxed);
  return got;
}

uint64_t bytes_read_by_probe() { return bytes_read.load(std::memory_order_relaxed); }

}  // namespace weft::probe
