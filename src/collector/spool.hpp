#pragma once

#include <filesystem>
#include <string>

#include "trace/append_file.hpp"

namespace weft::collector {

// Copies a trace file from a fast local disk to its real place while it grows, at whatever pace
// that place allows. Both are valid traces at any moment.
class Spool {
 public:
  // Throws an Error if the copy can't be made.
  Spool(std::filesystem::path local_file, const std::filesystem::path& folder);

  // Never waits for the copy.
  void keep_up();
  // Copies all there is. No thread is left running.
  void catch_up();
  // Catches up, and removes the local file. If the copy fails that stays, and this says why.
  std::string finish();

 private:
  bool read_more();

  std::filesystem::path local_path_;
  Fd local_;
  uint64_t read_ = 0;
  trace::AppendFile copy_;
};

}  // namespace weft::collector
