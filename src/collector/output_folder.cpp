#include "collector/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.hpp"
#include "trace/trace.hpp"

namespace weft::collector {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path path, const fs::path& program, bool replace,
                           const FilePrefixes& prefixes)
    : path_(std::move(path)) {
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

  replaced_ = trace::trace_files(path_);
  if (replaced_.empty() && !is_rank && !fs::is_empty(path_)) {
    throw Error("'{}' holds other files; give -o a new or empty folder", path_.string());
  }
  std::erase_if(replaced_, [&](const fs::path& file) {
    const std::string name = file.filename();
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
  for (const fs::path& file : replaced_) fs::remove(file, ignored);
}

// Returns false if something of that name exists.
bool OutputFolder::make() {
  if (mkdir(path_.c_str(), 0777) == 0) return true;
  if (errno == EEXIST) return false;
  throw Error("cannot write the trace to '{}': {}", path_.string(), errno_text());
}

}  // namespace weft::collector
