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
#include <vector>

#include "base/hash.hpp"
#include "base/text_store.hpp"
#include "trace/clock_map.hpp"
#include "trace/format.hpp"

namespace weft::trace {

enum class NameId : uint32_t {};  // Equal names have equal ids.
enum class FileId : uint32_t {};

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
  uint64_t bytes = 0;
  Recording recording;
  std::optional<Outcome> outcome;
  bool closed = false;

  // For decoding its blocks.
  uint32_t label_base = 0;
  uint32_t label_count = 0;
  bool lacks_labels = false;  // Some of the labels below label_count were lost to damage.
  HashMap<KeyId, KeyId> keys;
  std::map<ClockId, ClockMap> clocks;
};

// Ids here are the trace's own, over all of its files, and times count from its start.
struct Trace {
  // Stands for the end of a range that the trace doesn't hold.
  static constexpr LabelId kAbandonLabel{0};

  std::filesystem::path path;
  uint32_t format_version = 0;
  Nanos duration = 0;

  IdVector<FileId, File> files;
  IdVector<ProcessId, Process> processes;
  IdVector<ProcessId, FileId> file_of_process;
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

  std::vector<Problem> recorded_problems;

  [[nodiscard]] std::string_view name(LabelId label) const { return names[labels[label].name]; }
  [[nodiscard]] const Schema& schema(LabelId label) const { return schemas[labels[label].schema]; }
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
};

// Loading millions of names takes a while, and counting events needs none of them.
enum class Names : bool { kLeftOut, kLoaded };

// Opens a trace's folder, or one file of it, finished or not. Throws an Error if it is no trace.
Trace open_trace(const std::filesystem::path& path, Names names = Names::kLoaded);

// The files of a trace's folder, in order of name.
std::vector<std::filesystem::path> trace_files(const std::filesystem::path& folder);

}  // namespace weft::trace
