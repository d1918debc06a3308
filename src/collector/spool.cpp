#include "collector/spool.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "collector/background.hpp"

namespace weft::collector {
namespace {

void copy_the_rest(const trace::OpenFile& file, trace::AppendFile& copy) {
  copy.copy_from(file.fd.get(), copy.appended(), file.bytes());
  if (!copy.failure().empty()) throw Error("{}", copy.failure());
}

}  // namespace

Spool::Spool(std::filesystem::path local_stem, const std::filesystem::path& folder)
    : local_stem_(std::move(local_stem)), stem_(folder / local_stem_.filename()) {
  copy_what_is_new(0);
}

void Spool::keep_up(uint32_t last_segment) {
  last_segment_ = last_segment;
  if (has_finished(copying_)) collect_result();
  if (!copying_.valid() && failure_.empty())
    copying_ = in_background([=, this] { copy_what_is_new(last_segment); });
}

void Spool::catch_up() {
  collect_result();
  keep_up(last_segment_);
  collect_result();
}

std::string Spool::finish() {
  catch_up();
  if (!failure_.empty()) return failure_;
  for (uint32_t segment = first_segment_.value_or(0); segment <= segment_; ++segment) {
    unlink(trace::segment_path(local_stem_, segment).c_str());
  }
  unlink(trace::history_path(local_stem_).c_str());
  return "";
}

void Spool::collect_result() {
  try {
    if (copying_.valid()) copying_.get();
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
}

// A copy that has fallen behind leaves out segments. So new ones get their names only after the
// history that stands for those. A reader that comes in between takes the drafts.
void Spool::copy_what_is_new(uint32_t last_segment) {
  const trace::RecordingFiles files = trace::open_own_recording(local_stem_, last_segment);
  if (files.segments.empty()) {
    throw Error("'{}' was emptied during the run", local_stem_.parent_path().string());
  }
  const uint32_t oldest = first_segment_.value_or(0);
  const uint32_t newest = segment_;
  std::vector<std::filesystem::path> drafted;
  for (const trace::OpenFile& file : files.segments) {
    if (file.segment < segment_) continue;
    if (!copy_ || file.segment > segment_) {
      segment_ = file.segment;
      copy_.emplace(trace::draft_path(drafted.emplace_back(trace::segment_path(stem_, segment_))));
    }
    copy_the_rest(file, *copy_);
  }
  if (files.history && files.history->segment != first_segment_) copy_history(*files.history);
  for (const std::filesystem::path& path : drafted) trace::publish(path);
  for (uint32_t segment = oldest; segment < first_segment_ && segment <= newest; ++segment) {
    unlink(trace::segment_path(stem_, segment).c_str());
  }
}

void Spool::copy_history(const trace::OpenFile& history) {
  const std::filesystem::path path = trace::history_path(stem_);
  trace::AppendFile copy(trace::draft_path(path));
  copy_the_rest(history, copy);
  trace::publish(path);
  first_segment_ = history.segment;
}

}  // namespace weft::collector
