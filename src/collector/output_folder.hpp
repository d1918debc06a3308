#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "collector/job.hpp"

namespace weft::collector {

// The folder that a run writes to, alone or beside the other ranks of its job. Until commit(), the
// run can fail and leave all as it was.
class OutputFolder {
 public:
  // With an empty `path`, makes PROGRAM.N.weft. Throws an Error if the folder can't be had.
  OutputFolder(std::filesystem::path path, const std::filesystem::path& program, bool replace,
               const FilePrefixes& prefixes);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Absolute, since it is told to other processes.
  [[nodiscard]] std::filesystem::path snapshot_path(uint32_t number) const;

  // For a file that this run has made.
  void remove_unless_committed(std::filesystem::path file) {
    made_files_.push_back(std::move(file));
  }
  // The program is running, so the trace that this one replaces can go, with its snapshots.
  void commit();

 private:
  bool make();

  std::filesystem::path path_;
  std::string rank_prefix_;
  bool made_ = false;
  bool committed_ = false;
  Fd lock_;
  std::vector<std::filesystem::path> made_files_;
  std::vector<std::filesystem::path> replaced_;  // Files, and the folders of snapshots.
};

}  // namespace weft::collector
