#include "collector/snapshots.hpp"

#include "base/error.hpp"
#include "base/problem_kinds.hpp"
#include "collector/background.hpp"
#include "trace/snapshot.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;

// A device's records take up to 100 ms to reach the collector.
constexpr auto kDelay = 200ms;
// A request can put off the snapshot that it shares, but not by more than this.
constexpr auto kLongestDelay = 1s;
// If storage is so slow that more wait, they all become one.
constexpr size_t kMostPlanned = 3;

}  // namespace

void Snapshots::request(SnapshotRequest request) {
  const auto now = Clock::now();
  if (!can_share_the_last(now)) {
    if (request.is_automatic && automatic_ == options_->most_snapshots) {
      refuse(request);
      return;
    }
    automatic_ += request.is_automatic ? 1 : 0;
    planned_.push_back({std::move(request.reason), now});
  }
  Planned& snapshot = planned_.back();
  snapshot.due = now + kDelay;
  snapshot.ready_at.reset();
  ++snapshot.requests;
  if (request.done) snapshot.waiting.push_back(std::move(request.done));
}

void Snapshots::note_flush() {
  for (Planned& snapshot : planned_) {
    if (!snapshot.ready_at && Clock::now() >= snapshot.due) {
      snapshot.ready_at = writer_->extent().appended;
    }
  }
}

void Snapshots::attend() {
  if (has_finished(saving_)) finish_saving();
  if (planned_.empty() || saving_.valid()) return;
  const std::optional<uint64_t> ready_at = planned_.front().ready_at;
  if (ready_at && *ready_at <= writer_->extent().written) start_saving();
}

void Snapshots::catch_up() {
  while (!planned_.empty()) {
    if (!saving_.valid()) start_saving();
    finish_saving();
  }
}

std::string Snapshots::describe() const {
  if (saved_ == 0) return "snapshots: none";
  return fmt::format("snapshots: {}, the last in {}", saved_, latest_.string());
}

bool Snapshots::can_share_the_last(Clock::time_point now) const {
  if (planned_.empty()) return false;
  const Planned& last = planned_.back();
  return planned_.size() == kMostPlanned ||
         (!last.ready_at && now + kDelay <= last.first_request + kLongestDelay);
}

void Snapshots::refuse(const SnapshotRequest& request) {
  const std::string why =
      fmt::format("the limit of {} automatic snapshots is reached; --snapshots N raises it",
                  options_->most_snapshots);
  if (request.done) request.done(false, why);
  if (options_->most_snapshots == 0) return;  // The user wants none.
  if (!std::exchange(has_refused_, true)) options_->notify(why);
  writer_->put(trace::Problem{problem::kSkippedSnapshots, 1});
}

void Snapshots::start_saving() {
  const Planned& snapshot = planned_.front();
  std::string reason = snapshot.reason;
  if (snapshot.requests > 1) reason += fmt::format(" (and {} more)", snapshot.requests - 1);
  saving_ = in_background([this, reason, segment = writer_->extent().segment] {
    const trace::RecordingFiles files = trace::open_own_recording(writer_->stem(), segment);
    std::filesystem::path path;
    do {
      path = folder_->snapshot_path(++number_);
    } while (std::filesystem::exists(path));
    trace::save_snapshot(files, path, reason, host_time());
    return path;
  });
}

void Snapshots::finish_saving() {
  const Planned snapshot = std::move(planned_.front());
  planned_.pop_front();
  std::string failure;
  try {
    latest_ = saving_.get();
    ++saved_;
  } catch (const std::exception& error) {
    failure = error.what();
    if (!has_failed_) options_->notify(fmt::format("a snapshot was not saved: {}", failure));
  }
  has_failed_ = !failure.empty();
  for (const auto& done : snapshot.waiting)
    done(!has_failed_, has_failed_ ? failure : latest_.string());
}

}  // namespace weft::collector
