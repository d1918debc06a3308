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

// Sets what to add to each host's time to get the trace's. Recordings from one boot of a host share
// a clock exactly; different hosts are lined up by their wall clocks.
void set_offsets(Trace& trace) {
  std::map<std::string_view, Nanos> unix_time_of_boot;
  std::optional<Nanos> origin;
  for (Run& run : trace.runs) {
    const Recording& recording = run.recording;
    run.offset =
        unix_time_of_boot.try_emplace(recording.boot_id, recording.start_unix_ns - recording.start)
            .first->second;
    if (recording.start_unix_ns == 0) continue;  // cut off before it said anything
    origin = std::min(origin.value_or(kTimeLimit), recording.start + run.offset);
  }
  for (Run& run : trace.runs) {
    run.offset = std::clamp(run.offset - origin.value_or(0), -kTimeLimit, kTimeLimit);
  }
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

void move_onto_one_time_line(Trace& trace, const std::vector<Nanos>& latest) {
  set_offsets(trace);
  for (auto time = latest.begin(); Run & run : trace.runs) {
    run.recording.start += run.offset;
    if (run.outcome) run.outcome->time += run.offset;
    for (auto& [clock, map] : run.clocks) map.shift(run.offset);
    run.history.for_each_time(
        [&](Nanos& stored) { stored = std::clamp(stored + run.offset, -kTimeLimit, kTimeLimit); });
    trace.duration = std::max(trace.duration, *time++ + run.offset);
  }
  for (File& file : trace.files) file.start += trace.runs[file.run].offset;
  for (Process& process : trace.processes) {
    const Nanos offset = trace.runs[trace.run_of_process[process.id]].offset;
    process.start += offset;
    if (process.end) *process.end += offset;
  }
  for (const Track& track : trace.tracks) {
    for (Block& block : trace.blocks[track.id]) {
      const ClockMap& clock = trace.clock_of(block);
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

// Puts a trace together, one recording after another.
class TraceLoader {
 public:
  TraceLoader(const fs::path& path, Names names) : shared_{names} {
    trace_.path = path;
    const NameId nameless = shared_.names[HashedText("")] = trace_.names.add("");
    trace_.labels.add({nameless, trace_.schemas.add({.role = Role::kAbandon})});
    trace_.roles.add(Role::kAbandon);
  }

  void add(RecordingFiles files) {
    latest_.push_back(load_recording(std::move(files), trace_, shared_));
  }

  void add_alone(const fs::path& file) {
    RecordingFiles files;
    files.segments.push_back(open_trace_file(file));
    add(std::move(files));
  }

  Trace finish() {
    move_onto_one_time_line(trace_, latest_);
    trace_.tracks_of_process = IdVector<ProcessId, std::vector<TrackId>>(trace_.processes.size());
    for (const Track& track : trace_.tracks)
      trace_.tracks_of_process[track.process].push_back(track.id);
    return std::move(trace_);
  }

 private:
  Trace trace_;
  SharedIds shared_;
  std::vector<Nanos> latest_;
};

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
  TraceLoader loader(path, names);
  std::map<fs::path, std::vector<uint32_t>> segments_by_stem;
  for (const fs::path& file : files_to_read(path)) {
    const std::optional<FileName> name = parse_file_name(file);
    if (!name || (name->segment && file == path)) {
      loader.add_alone(file);
      continue;
    }
    std::vector<uint32_t>& segments = segments_by_stem[name->stem];
    if (name->segment) segments.push_back(*name->segment);
  }
  for (auto& [stem, segments] : segments_by_stem) {
    std::ranges::sort(segments);
    loader.add(open_recording(stem, segments));
  }
  return loader.finish();
}

Trace open_trace(RecordingFiles files) {
  TraceLoader loader({}, Names::kLoaded);
  loader.add(std::move(files));
  return loader.finish();
}

}  // namespace weft::trace
