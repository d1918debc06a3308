// An opened trace: its descriptors and an index of its blocks. Events stay on disk until a
// BlockReader, a LaneReader or an EventStream asks for them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text_store.hpp"
#include "trace/clock_map.hpp"
#include "trace/format.hpp"
#include "trace/history.hpp"

namespace weft::trace {

enum class NameId : uint32_t {};  // Equal names have equal ids.
enum class FileId : uint32_t {};
enum class RunId : uint32_t {};

struct LabelEntry {
  NameId name;
  SchemaId schema;
};

// Where a block is, with its header as stored. The ids in that are the file's own.
struct Block {
  FileId file;
  uint64_t offset;
  BlockHeader header;
  Nanos first = 0;
  Nanos last = 0;
};

struct File {
  std::filesystem::path path;
  Fd fd;  // Open if the file might be deleted.
  uint64_t bytes = 0;
  RunId run{};
  uint32_t segment = 0;
  Nanos start = 0;  // Of a segment after the first.
  std::vector<Problem> problems;

  // Those that it defines.
  std::vector<ProcessId> processes;
  std::vector<ThreadId> threads;
  std::vector<TrackId> tracks;

  std::vector<LabelId> labels;  // By its own id. One that it lacks is Trace::kAbandonLabel.
  bool labels_are_consecutive = false;
};

// From a recording's own ids to the trace's.
template <class... Id>
using IdMaps = std::tuple<HashMap<Id, Id>...>;

// One recording, from all of its files.
struct Run {
  Recording recording;
  std::optional<Outcome> outcome;
  bool closed = false;
  std::optional<Snapshot> snapshot;
  uint64_t missing_segments = 0;  // Neither there nor in the history.

  History history;
  FileId history_file{};  // Its labels are those of the history's names.

  Nanos offset = 0;  // From the host's time to the trace's.
  std::map<ClockId, ClockMap> clocks;
  IdMaps<KeyId, SchemaId, ProcessId, ThreadId, DeviceId, TrackId> id_maps;

  template <class Id>
  [[nodiscard]] HashMap<Id, Id>& ids() {
    return std::get<HashMap<Id, Id>>(id_maps);
  }
  template <class Id>
  [[nodiscard]] const HashMap<Id, Id>& ids() const {
    return std::get<HashMap<Id, Id>>(id_maps);
  }
};

// Ids here are the trace's own, over all of its files, and times count from its start.
struct Trace {
  // Stands for the end of a range that the trace doesn't hold.
  static constexpr LabelId kAbandonLabel{0};

  std::filesystem::path path;
  uint32_t format_version = 0;
  Nanos duration = 0;

  IdVector<RunId, Run> runs;
  IdVector<FileId, File> files;
  IdVector<ProcessId, Process> processes;
  IdVector<ProcessId, RunId> run_of_process;
  IdVector<ProcessId, std::vector<TrackId>> tracks_of_process;
  IdVector<ThreadId, Thread> threads;
  IdVector<DeviceId, Device> devices;  // One for each real device, however many processes use it.
  IdVector<TrackId, Track> tracks;
  IdVector<TrackId, std::vector<Block>> blocks;  // A lane's in order; others by their first time.

  IdVector<KeyId, Key> keys;
  IdVector<SchemaId, Schema> schemas;
  IdVector<NameId, std::string_view> names;  // Symbols are demangled.
  IdVector<LabelId, LabelEntry> labels;
  IdVector<LabelId, Role> roles;  // The schema's role again, where hot loops can get at it.
  TextStore name_store;

  [[nodiscard]] std::string_view name(LabelId label) const { return names[labels[label].name]; }
  [[nodiscard]] const Schema& schema(LabelId label) const { return schemas[labels[label].schema]; }
  [[nodiscard]] const ClockMap& clock_of(const Block& block) const {
    return runs[files[block.file].run].clocks.at(block.header.clock);
  }
  // When the process ended or, if that is unknown, the trace did.
  [[nodiscard]] Nanos end_of(ProcessId process) const {
    return processes[process].end.value_or(duration);
  }

  // Damage to a block shows only when it is read, so readers on any thread add to this.
  struct Damage {
    std::mutex mutex;
    std::set<std::pair<FileId, uint64_t>> places;
  };
  std::unique_ptr<Damage> damage = std::make_unique<Damage>();
  void note_damage(FileId file, uint64_t offset) const {
    const std::scoped_lock lock(damage->mutex);
    damage->places.emplace(file, offset);
  }
  [[nodiscard]] bool is_damaged(const Block& block) const {
    const std::scoped_lock lock(damage->mutex);
    return damage->places.contains({block.file, block.offset});
  }
};

// Loading millions of names takes a while, and counting events needs none of them.
enum class Names : bool { kLeftOut, kLoaded };

// Opens a trace's folder, or one file of it, finished or not. A history stands for all of its
// recording. Throws an Error if it is no trace.
Trace open_trace(const std::filesystem::path& path, Names names = Names::kLoaded);
struct RecordingFiles;
Trace open_trace(RecordingFiles files);

// The files of a trace's folder, in order of name.
std::vector<std::filesystem::path> trace_files(const std::filesystem::path& folder);

}  // namespace weft::trace
