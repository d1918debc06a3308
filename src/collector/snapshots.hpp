#pragma once

#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "collector/collector.hpp"
#include "collector/output_folder.hpp"
#include "collector/record.hpp"

namespace weft::collector {

// Saves what a recording holds as traces of their own, in the background and a moment after each
// request, when the records of other threads and of devices are in.
class Snapshots {
 public:
  Snapshots(trace::Writer& writer, const OutputFolder& folder, const RecordOptions& options)
      : writer_(&writer), folder_(&folder), options_(&options) {}

  // Requests that come close together share one snapshot.
  void request(SnapshotRequest request);
  // All that had been published when the flush began is with the writer.
  void note_flush();
  // Starts to save what is due, and answers the requests that have been saved.
  void attend();

  // Saves what is written for all that wait, without delay. No thread is left running.
  void catch_up();

  [[nodiscard]] size_t saved() const { return saved_; }
  [[nodiscard]] const std::filesystem::path& latest() const { return latest_; }
  // For `weft ctl status`.
  [[nodiscard]] std::string describe() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Planned {
    std::string reason;  // Of its first request.
    Clock::time_point first_request;
    Clock::time_point due;
    uint64_t requests = 0;
    std::vector<decltype(SnapshotRequest::done)> waiting;
    std::optional<uint64_t> ready_at;  // It can be taken once so much is written.
  };

  [[nodiscard]] bool can_share_the_last(Clock::time_point now) const;
  void refuse(const SnapshotRequest& request);
  void start_saving();
  void finish_saving();

  trace::Writer* writer_;
  const OutputFolder* folder_;
  const RecordOptions* options_;
  std::deque<Planned> planned_;
  uint32_t automatic_ = 0;
  bool has_refused_ = false;
  bool has_failed_ = false;
  uint32_t number_ = 0;  // Of the last that was started.
  size_t saved_ = 0;
  std::filesystem::path latest_;
  std::future<std::filesystem::path> saving_;  // The first that is planned.
};

}  // namespace weft::collector
