#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace weft {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Throws an Error that names the path and the cause.
Fd open_file(const std::filesystem::path& path, int flags);

// Returns false, with errno set, if not all of it could be written.
[[nodiscard]] bool write_all(int fd, std::string_view bytes);

// Returns how many bytes were read: fewer than `size` at the end of the file or on an error.
size_t read_at(int fd, uint64_t offset, void* into, size_t size);

// For files in /proc and /sys. One that can't be read is empty.
std::string read_small_file(const std::filesystem::path& path);

}  // namespace weft
