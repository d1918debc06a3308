#pragma once

#include <filesystem>
#include <future>
#include <optional>
#include <string>

#include "trace/append_file.hpp"
#include "trace/recording_files.hpp"

namespace weft::collector {

// Copies a recording from a fast local disk to its real place while it grows, at whatever pace that
// place allows, and deletes the segments that it has deleted. Both are valid traces at any moment.
class Spool {
 public:
  // Throws an Error if the copy can't be made.
  Spool(std::filesystem::path local_stem, const std::filesystem::path& folder);

  // Never waits for the copy. The recording has got as far as this segment.
  void keep_up(uint32_t last_segment);
  // Copies all there is. No thread is left running.
  void catch_up();
  // Catches up, and removes the local files. If the copy fails they stay, and this says why.
  std::string finish();

 private:
  void collect_result();
  void copy_what_is_new(uint32_t last_segment);
  void copy_history(const trace::OpenFile& history);

  std::filesystem::path local_stem_;
  std::filesystem::path stem_;
  uint32_t last_segment_ = 0;
  std::string failure_;

  // While a copy is going on, these are its own.
  std::optional<trace::AppendFile> copy_;  // Of the newest segment.
  uint32_t segment_ = 0;
  std::optional<uint32_t> first_segment_;  // As the copy of the history has it.

  std::future<void> copying_;  // Last, so that it ends before the others do.
};

}  // namespace weft::collector
