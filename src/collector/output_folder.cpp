#include "collector/output_folder.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "trace/recording_files.hpp"
#include "trace/trace.hpp"

namespace weft::collector {

namespace fs = std::filesystem;
namespace {

constexpr std::string_view kSnapshots = "snapshots";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

// With the drafts that a kill has left.
std::vector<fs::path> files_of_trace(const fs::path& folder) {
  std::vector<fs::path> files = trace::trace_files(folder);
  for (const fs::path& path : entries_of(folder)) {
    if (path.filename().string().starts_with('.') && trace::parse_file_name(path)) {
      files.push_back(path);
    }
  }
  return files;
}

// Those that Weft made. One that the user has renamed is theirs.
std::vector<fs::path> snapshots_in(const fs::path& folder) {
  std::vector<fs::path> snapshots = entries_of(folder / kSnapshots);
  std::erase_if(snapshots, [](const fs::path& path) {
    return fnmatch("?(.)?(job*-rank*-)+([0-9]).weft", path.filename().c_str(), FNM_EXTMATCH) != 0 ||
           !fs::is_directory(fs::symlink_status(path));
  });
  return snapshots;
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, const fs::path& program, bool replace,
                           const FilePrefixes& prefixes)
    : path_(std::move(path)), rank_prefix_(prefixes.of_rank) {
  if (path_.empty()) {
    for (int number = 1; !made_; ++number) {
      path_ = fmt::format("{}.{}.weft", program.filename().string(), number);
      made_ = make();
    }
  } else {
    made_ = make();
  }
  if (!fs::is_directory(path_)) {
    throw Error("cannot write the trace to '{}': it exists and is not a folder", path_.string());
  }

  // Some network file systems have no locks. There the check below has to do.
  lock_ = open_file(path_, O_RDONLY | O_DIRECTORY);
  const bool is_rank = !prefixes.of_job.empty();
  if (flock(lock_.get(), (is_rank ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another run is writing to '{}'; choose another folder with -o", path_.string());
  }

  replaced_ = files_of_trace(path_);
  std::ranges::copy(snapshots_in(path_), std::back_inserter(replaced_));
  if (replaced_.empty() && !is_rank && !fs::is_empty(path_)) {
    throw Error("'{}' holds other files; give -o a new or empty folder", path_.string());
  }
  std::erase_if(replaced_, [&](const fs::path& file) {
    std::string name = file.filename();
    if (name.starts_with('.')) name.erase(0, 1);
    return is_rank && name.starts_with(prefixes.of_job) && !name.starts_with(prefixes.of_rank);
  });
  if (!replaced_.empty() && !replace) {
    throw Error("'{}' already holds a trace; --force replaces it", path_.string());
  }
}

OutputFolder::~OutputFolder() {
  if (committed_) return;
  std::error_code ignored;
  for (const fs::path& file : made_files_) fs::remove(file, ignored);
  if (made_) fs::remove(path_, ignored);
}

void OutputFolder::commit() {
  committed_ = true;
  std::error_code ignored;
  for (const fs::path& path : replaced_) {
    for (const fs::path& file : entries_of(path)) {
      if (trace::parse_file_name(file)) fs::remove(file, ignored);
    }
    fs::remove(path, ignored);
  }
  if (rank_prefix_.empty()) rmdir((path_ / kSnapshots).c_str());  // Only if it is empty.
}

fs::path OutputFolder::snapshot_path(uint32_t number) const {
  return fs::absolute(path_) / kSnapshots / fmt::format("{}{:04}.weft", rank_prefix_, number);
}

// Returns false if something of that name exists.
bool OutputFolder::make() {
  if (mkdir(path_.c_str(), 0777) == 0) return true;
  if (errno == EEXIST) return false;
  throw Error("cannot write the trace to '{}': {}", path_.string(), errno_text());
}

}  // namespace weft::collector
