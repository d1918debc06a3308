#pragma once

#include <filesystem>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace weft::trace {

// A new file that is written in the background, so that slow storage doesn't stall the caller, and
// that stops growing before it fills its disk. One thread at a time may call it.
class AppendFile {
 public:
  // Throws an Error if it can't be made.
  explicit AppendFile(std::filesystem::path path);

  void append(std::string_view bytes);
  // What is appended from now on goes to another new file. That gets its name only when this one is
  // whole, and with all in it that is appended before the next write starts.
  void continue_in(std::filesystem::path path);
  // Starts to write what was appended, unless the last write is still going on.
  void start_writing();
  // Writes all of it. No thread is left running.
  void finish_writing();
  // Appends a part of another file and writes it, unless writing fails.
  void copy_from(int fd, uint64_t offset, uint64_t end);

  // The bytes that wait for a write to start.
  [[nodiscard]] size_t backlog() const { return waiting_.bytes.size(); }
  // These two count over all of its files.
  [[nodiscard]] uint64_t appended() const { return appended_; }
  [[nodiscard]] uint64_t written() const { return written_; }

  // Why writing stopped, or empty. All that is appended after that is thrown away.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  // Adds a few bytes to a file that stopped to spare its disk, and so ends where a write ended.
  void append_last_words(std::string_view bytes);

 private:
  struct Batch {
    std::string bytes;
    std::vector<std::pair<size_t, std::filesystem::path>> new_files;  // Where each starts.
  };

  std::string write_batch();
  void collect_result();

  Batch waiting_;
  std::string failure_;
  uint64_t appended_ = 0;
  std::atomic<uint64_t> written_ = 0;

  // While a write is going on, these are its own.
  std::filesystem::path path_;
  Fd fd_;
  Batch batch_;
  uint64_t reserve_ = 0;    // What is left free on the disk for others.
  uint64_t unchecked_ = 0;  // Written since the last look at the disk.
  bool spared_disk_ = false;

  std::future<std::string> writing_;  // Last, so that it ends before the others do.
};

}  // namespace weft::trace
