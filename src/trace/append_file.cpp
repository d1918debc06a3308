#include "trace/append_file.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <optional>

#include "base/error.hpp"
#include "trace/recording_files.hpp"

namespace weft::trace {
namespace {

constexpr uint64_t kReserveBytes = 256'000'000;
constexpr uint64_t kCopyBytes = 1U << 20;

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
  if (failure_.empty()) waiting_.bytes += bytes;
  appended_ += bytes.size();
}

void AppendFile::continue_in(std::filesystem::path path) {
  if (failure_.empty()) waiting_.new_files.emplace_back(backlog(), std::move(path));
}

void AppendFile::start_writing() {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
    return;
  collect_result();
  if (backlog() == 0) return;
  std::swap(batch_, waiting_);
  try {
    writing_ = std::async(std::launch::async, &AppendFile::write_batch, this);
  } catch (const std::system_error&) {
    failure_ = write_batch();  // There is no room for a thread.
  }
}

void AppendFile::finish_writing() {
  collect_result();
  if (backlog() == 0) return;
  std::swap(batch_, waiting_);
  failure_ = write_batch();
}

void AppendFile::copy_from(int fd, uint64_t offset, uint64_t end) {
  for (std::string bytes; offset < end && failure_.empty(); offset += bytes.size()) {
    bytes.resize(std::min(kCopyBytes, end - offset));
    if (read_at(fd, offset, bytes.data(), bytes.size()) != bytes.size()) {
      failure_ = fmt::format("cannot read what was to be copied to '{}'", path_.string());
    }
    append(bytes);
    finish_writing();
  }
}

void AppendFile::append_last_words(std::string_view bytes) {
  if (std::exchange(spared_disk_, false)) std::ignore = write_all(fd_.get(), bytes);
}

// Returns the failure, if any.
std::string AppendFile::write_batch() {
  // Asking costs a round trip on a network file system, so it is done only as often as it matters.
  unchecked_ += batch_.bytes.size();
  if (unchecked_ > reserve_ / 4) {
    unchecked_ = 0;
    spared_disk_ = free_bytes(fd_.get()).value_or(UINT64_MAX) < reserve_ + batch_.bytes.size();
    if (spared_disk_) return fmt::format("the disk that holds '{}' is nearly full", path_.string());
  }
  const auto start_of = [this](size_t file) {
    return file < batch_.new_files.size() ? batch_.new_files[file].first : batch_.bytes.size();
  };
  const auto write = [this](size_t from, size_t to) {
    if (!write_all(fd_.get(), std::string_view(batch_.bytes).substr(from, to - from))) {
      throw Error("cannot write '{}': {}", path_.string(), errno_text());
    }
  };
  try {
    write(0, start_of(0));
    for (size_t file = 0; file < batch_.new_files.size(); ++file) {
      path_ = batch_.new_files[file].second;
      fd_ = open_file(draft_path(path_), O_WRONLY | O_CREAT | O_EXCL);
      write(start_of(file), start_of(file + 1));
      publish(path_);
    }
  } catch (const Error& error) {
    return error.what();
  }
  written_ += batch_.bytes.size();
  batch_.bytes.clear();
  batch_.new_files.clear();
  return "";
}

void AppendFile::collect_result() {
  if (writing_.valid()) failure_ = writing_.get();
  if (!failure_.empty()) waiting_ = {};
}

}  // namespace weft::trace
