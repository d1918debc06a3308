#include "trace/append_file.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <optional>

#include "base/error.hpp"

namespace weft::trace {
namespace {

constexpr uint64_t kReserveBytes = 256'000'000;

// Some network and user-space file systems don't say.
std::optional<uint64_t> free_bytes(int fd) {
  struct statvfs disk{};
  if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace

AppendFile::AppendFile(std::filesystem::path path)
    : path_(std::move(path)),
      fd_(open_file(path_, O_WRONLY | O_CREAT | O_EXCL)),
      reserve_(std::min(kReserveBytes, free_bytes(fd_.get()).value_or(0) / 4)) {}

void AppendFile::append(std::string_view bytes) {
  if (failure_.empty()) waiting_ += bytes;
}

void AppendFile::start_writing() {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
    return;
  collect_result();
  if (waiting_.empty()) return;
  batch_.swap(waiting_);
  try {
    writing_ = std::async(std::launch::async, &AppendFile::write_batch, this);
  } catch (const std::system_error&) {
    failure_ = write_batch();  // There is no room for a thread.
  }
}

void AppendFile::finish_writing() {
  collect_result();
  if (waiting_.empty()) return;
  batch_.swap(waiting_);
  failure_ = write_batch();
}

void AppendFile::append_last_words(std::string_view bytes) {
  if (std::exchange(spared_disk_, false)) std::ignore = write_all(fd_.get(), bytes);
}

// Returns the failure, if any.
std::string AppendFile::write_batch() {
  // Asking costs a round trip on a network file system, so it is done only as often as it matters.
  unchecked_ += batch_.size();
  if (unchecked_ > reserve_ / 4) {
    unchecked_ = 0;
    spared_disk_ = free_bytes(fd_.get()).value_or(UINT64_MAX) < reserve_ + batch_.size();
    if (spared_disk_) return fmt::format("the disk that holds '{}' is nearly full", path_.string());
  }
  if (!write_all(fd_.get(), batch_)) {
    return fmt::format("cannot write '{}': {}", path_.string(), errno_text());
  }
  batch_.clear();
  return "";
}

void AppendFile::collect_result() {
  if (writing_.valid()) failure_ = writing_.get();
  if (!failure_.empty()) waiting_.clear();
}

}  // namespace weft::trace
