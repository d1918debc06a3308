#include "trace/snapshot.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "trace/append_file.hpp"
#include "trace/whole_file.hpp"

namespace weft::trace {
namespace fs = std::filesystem;
namespace {

// A link to the segment that is being written would grow with it, so a small one is copied.
constexpr uint64_t kMostBytesToCopy = 64U << 20;

// By descriptor, because the name may have gone to a newer file.
bool link_into(const fs::path& folder, const OpenFile& file) {
  const std::string source = fmt::format("/proc/self/fd/{}", file.fd.get());
  const fs::path target = folder / file.path.filename();
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void copy_into(const fs::path& folder, const OpenFile& file, uint64_t bytes) {
  AppendFile copy(folder / file.path.filename());
  copy.copy_from(file.fd.get(), 0, bytes);
  if (!copy.failure().empty()) throw Error("{}", copy.failure());
}

void fill(const fs::path& folder, const RecordingFiles& files, const std::string& reason,
          Nanos time) {
  const OpenFile& last = files.segments.back();
  const uint64_t last_bytes = last.bytes();
  // All links come first, since a file can't be linked any more once it has been deleted.
  std::vector<const OpenFile*> to_copy;
  if (files.history && !link_into(folder, *files.history)) to_copy.push_back(&*files.history);
  for (const OpenFile& file : files.segments) {
    const bool wants_copy = &file == &last && last_bytes <= kMostBytesToCopy;
    if (wants_copy || !link_into(folder, file)) to_copy.push_back(&file);
  }
  for (const OpenFile* file : to_copy) {
    copy_into(folder, *file, file == &last ? last_bytes : file->bytes());
  }

  FileHeader header;
  read_at(last.fd.get(), 0, &header, sizeof header);
  const fs::path stem = folder / last.path.stem().stem();
  write_whole_file(ending_path(stem), header,
                   {.closed = time, .snapshot = Snapshot{reason, last_bytes}});
}

}  // namespace

void save_snapshot(const RecordingFiles& files, const fs::path& folder, const std::string& reason,
                   Nanos host_time) {
  if (files.segments.empty()) throw Error("the trace was removed during the run");
  const fs::path draft = draft_path(folder);
  mkdir(folder.parent_path().c_str(), 0777);
  if (mkdir(draft.c_str(), 0777) != 0) {
    throw Error("cannot write '{}': {}", folder.string(), errno_text());
  }
  try {
    fill(draft, files, reason, host_time);
    publish(folder);
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

}  // namespace weft::trace
