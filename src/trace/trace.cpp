#include "trace/trace.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "trace/file_loader.hpp"

namespace weft::trace {
namespace fs = std::filesystem;
namespace {

std::vector<fs::path> files_to_read(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Error("cannot read '{}': {}", path.string(), error.message());
  if (fs::is_directory(status)) {
    std::vector<fs::path> files = trace_files(path);
    if (!files.empty()) return files;
    throw Error("'{}' is not a Weft trace: the folder holds no {} file", path.string(),
                kFileExtension);
  }
  if (!fs::is_regular_file(status) || fs::is_empty(path)) {
    throw Error("'{}' is not a Weft trace", path.string());
  }
  return {path};
}

// What to add to each file's host time to get the trace's. Files from one boot of a host share a
// clock exactly; different hosts are lined up by their wall clocks.
IdVector<FileId, Nanos> file_offsets(const Trace& trace) {
  std::map<std::string_view, Nanos> unix_time_of_boot;
  IdVector<FileId, Nanos> offsets;
  std::optional<Nanos> origin;
  for (const File& file : trace.files) {
    const Recording& recording = file.recording;
    const Nanos offset =
        unix_time_of_boot.try_emplace(recording.boot_id, recording.start_unix_ns - recording.start)
            .first->second;
    offsets.add(offset);
    if (recording.start_unix_ns == 0) continue;  // cut off before it said anything
    origin = std::min(origin.value_or(kTimeLimit), recording.start + offset);
  }
  for (Nanos& offset : offsets) {
    offset = std::clamp(offset - origin.value_or(0), -kTimeLimit, kTimeLimit);
  }
  return offsets;
}

// Readers rely on a lane's time never running back.
void drop_blocks_out_of_order(Trace& trace, TrackId lane) {
  std::vector<Block>& blocks = trace.blocks[lane];
  size_t kept = 0;
  for (const Block& block : blocks) {
    if (block.first <= block.last && (kept == 0 || blocks[kept - 1].last <= block.first)) {
      blocks[kept++] = block;
    } else {
      trace.note_damage(block.file, block.offset);
    }
  }
  blocks.resize(kept);
}

void move_onto_one_time_line(Trace& trace, const IdVector<FileId, Nanos>& latest) {
  const IdVector<FileId, Nanos> offsets = file_offsets(trace);
  for (uint32_t index = 0; index < trace.files.size(); ++index) {
    const FileId id{index};
    File& file = trace.files[id];
    file.recording.start += offsets[id];
    if (file.outcome) file.outcome->time += offsets[id];
    for (auto& [clock, map] : file.clocks) map.shift(offsets[id]);
    trace.duration = std::max(trace.duration, latest[id] + offsets[id]);
  }
  for (Process& process : trace.processes) {
    const Nanos offset = offsets[trace.file_of_process[process.id]];
    process.start += offset;
    if (process.end) *process.end += offset;
  }
  for (const Track& track : trace.tracks) {
    for (Block& block : trace.blocks[track.id]) {
      const ClockMap& clock = trace.files[block.file].clocks.at(block.header.clock);
      block.first = clock.to_nanos(block.header.first);
      block.last = clock.to_nanos(block.header.last);
      trace.duration = std::max(trace.duration, block.last);
    }
    if (track.kind == TrackKind::kSpans) {
      std::ranges::stable_sort(trace.blocks[track.id], {}, &Block::first);
    } else {
      drop_blocks_out_of_order(trace, track.id);
    }
  }
}

}  // namespace

std::vector<fs::path> trace_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& path = entry.path();
    std::error_code dangling;
    // A copy made on a Mac has a hidden "._NAME" beside each file.
    if (path.extension() == kFileExtension && !path.filename().string().starts_with('.') &&
        entry.is_regular_file(dangling)) {
      files.push_back(path);
    }
  }
  if (error) throw Error("cannot read '{}': {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

Trace open_trace(const fs::path& path, Names names) {
  Trace trace;
  trace.path = path;
  SharedIds shared{names};
  const NameId nameless = shared.names[HashedText("")] = trace.names.add("");
  trace.labels.add({nameless, trace.schemas.add({.role = Role::kAbandon})});
  trace.roles.add(Role::kAbandon);

  IdVector<FileId, Nanos> latest;
  for (const fs::path& file : files_to_read(path)) latest.add(load_file(file, trace, shared));
  move_onto_one_time_line(trace, latest);

  trace.tracks_of_process = IdVector<ProcessId, std::vector<TrackId>>(trace.processes.size());
  for (const Track& track : trace.tracks)
    trace.tracks_of_process[track.process].push_back(track.id);
  return trace;
}

}  // namespace weft::trace
