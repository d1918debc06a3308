#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace weft::trace {

// A new file that is written in the background, so that slow storage doesn't stall the caller, and
// that stops growing before it fills its disk. One thread at a time may call it.
class AppendFile {
 public:
  // Throws an Error if it can't be made.
  explicit AppendFile(std::filesystem::path path);

  void append(std::string_view bytes);
  // Starts to write what was appended, unless the last write is still going on.
  void start_writing();
  // Writes all of it. No thread is left running.
  void finish_writing();

  // The bytes that wait for a write to start.
  [[nodiscard]] size_t backlog() const { return waiting_.size(); }

  // Why writing stopped, or empty. All that is appended after that is thrown away.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  // Adds a few bytes to a file that stopped to spare its disk, and so ends where a write ended.
  void append_last_words(std::string_view bytes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::string write_batch();
  void collect_result();

  std::filesystem::path path_;
  Fd fd_;
  std::string waiting_;
  std::string failure_;

  // While a write is going on, these are its own.
  std::string batch_;
  uint64_t reserve_ = 0;    // What is left free on the disk for others.
  uint64_t unchecked_ = 0;  // Written since the last look at the disk.
  bool spared_disk_ = false;

  std::future<std::string> writing_;  // Last, so that it ends before the others do.
};

}  // namespace weft::trace
