#include "trace/recording_files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "base/error.hpp"
#include "trace/format.hpp"

namespace weft::trace {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kHistory = "history";
constexpr std::string_view kEnding = "end";
constexpr size_t kIdDigits = 16;
constexpr int kMostAttempts = 100;

fs::path part_path(const fs::path& stem, const auto& part) {
  return fmt::format("{}.{}{}", stem.native(), part, kFileExtension);
}

// Many ranks that are still recording have more segments than the usual soft limit allows.
bool allow_more_files() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         std::exchange(limit.rlim_cur, limit.rlim_max) < limit.rlim_max &&
         setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

std::optional<OpenFile> open_if_there(const fs::path& path) {
  Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const int error = errno;
  if (!fd && error == ENOENT) return std::nullopt;
  if (!fd && error == EMFILE) allow_more_files();
  OpenFile file{path, fd ? std::move(fd) : open_file(path, O_RDONLY)};
  FileHeader header;
  read_at(file.fd.get(), 0, &header, sizeof header);
  if (is_intact(header)) file.segment = header.segment;
  return file;
}

bool add_segment(RecordingFiles& files, const fs::path& path, uint32_t segment) {
  auto file = open_if_there(path);
  if (!file) return false;
  files.segments.emplace_back(std::move(*file)).segment = segment;
  return true;
}

void follow_segments(RecordingFiles& files, const fs::path& stem) {
  uint32_t next = files.history ? files.history->segment : 0;
  while (add_segment(files, segment_path(stem, next), next)) ++next;
  if (!files.history || !files.segments.empty()) return;
  // A spool's copy that has fallen behind gets its history when the segments are still drafts.
  while (add_segment(files, draft_path(segment_path(stem, next)), next) ||
         add_segment(files, segment_path(stem, next), next)) {
    ++next;
  }
}

// The newest first, or one that is being written could be missed and the next one found.
void add_listed_segments(RecordingFiles& files, const fs::path& stem,
                         std::span<const uint32_t> listed) {
  const auto followed = std::ssize(files.segments);
  uint64_t first = files.history ? files.history->segment : 0;
  if (followed > 0) first = files.segments.back().segment + uint64_t{1};
  for (auto segment = listed.rbegin(); segment != listed.rend() && *segment >= first; ++segment) {
    add_segment(files, segment_path(stem, *segment), *segment);
  }
  std::reverse(files.segments.begin() + followed, files.segments.end());
}

bool was_replaced(const OpenFile& file) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.fd.get(), &opened) == 0 && stat(file.path.c_str(), &named) == 0 &&
         opened.st_ino != named.st_ino;
}

}  // namespace

fs::path segment_path(const fs::path& stem, uint32_t segment) { return part_path(stem, segment); }
fs::path history_path(const fs::path& stem) { return part_path(stem, kHistory); }
fs::path ending_path(const fs::path& stem) { return part_path(stem, kEnding); }

fs::path draft_path(const fs::path& path) {
  return path.parent_path() / fmt::format(".{}", path.filename().native());
}

void publish(const fs::path& path) {
  if (rename(draft_path(path).c_str(), path.c_str()) != 0) {
    throw Error("cannot write '{}': {}", path.string(), errno_text());
  }
}

std::optional<FileName> parse_file_name(const fs::path& path) {
  const std::string name = path.stem().stem();
  const std::string dotted = path.stem().extension();
  if (path.extension() != kFileExtension || dotted.empty() || name.size() < kIdDigits ||
      name.find_first_not_of("0123456789abcdef", name.size() - kIdDigits) != std::string::npos) {
    return std::nullopt;
  }
  const std::string_view part = std::string_view(dotted).substr(1);
  if (part == kHistory || part == kEnding) return FileName{path.parent_path() / name};
  uint32_t segment = 0;
  std::from_chars(part.begin(), part.end(), segment);
  if (std::to_string(segment) != part) return std::nullopt;
  return FileName{path.parent_path() / name, segment};
}

uint64_t OpenFile::bytes() const {
  struct stat status{};
  if (fstat(fd.get(), &status) != 0)
    throw Error("cannot read '{}': {}", path.string(), errno_text());
  return status.st_size;
}

OpenFile open_trace_file(const fs::path& path) {
  auto file = open_if_there(path);
  if (!file) throw Error("cannot read '{}': {}", path.string(), errno_text(ENOENT));
  return std::move(*file);
}

RecordingFiles open_recording(const fs::path& stem, std::span<const uint32_t> listed) {
  RecordingFiles files;
  // A segment is deleted only after the history has been replaced by one that stands for it.
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    files = {.history = open_if_there(history_path(stem))};
    follow_segments(files, stem);
    add_listed_segments(files, stem, listed);
    if (!files.history || !was_replaced(*files.history)) break;
  }
  files.ending = open_if_there(ending_path(stem));
  return files;
}

RecordingFiles open_own_recording(const fs::path& stem, uint32_t segment) {
  // Somebody may have deleted one by hand. No recording has this many at a time.
  std::vector<uint32_t> recent(std::min<uint32_t>(segment, 1024) + 1);
  std::iota(recent.begin(), recent.end(), segment + 1 - recent.size());
  return open_recording(stem, recent);
}

}  // namespace weft::trace
