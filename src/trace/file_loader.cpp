#include "trace/file_loader.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/demangle.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "trace/block_codec.hpp"
#include "trace/block_scanner.hpp"

namespace weft::trace {
namespace {

// Ids that a damaged file may skip. Past this, a few bytes could ask for any amount of memory.
constexpr uint32_t kMaxMissingLabels = 1U << 22;

Nanos bounded(Nanos time) { return std::clamp<Nanos>(time, 0, kTimeLimit); }

class FileLoader {
 public:
  FileLoader(const std::filesystem::path& path, Trace& trace, SharedIds& shared)
      : trace_(trace),
        shared_(shared),
        id_(trace.files.add({.path = path})),
        file_(trace.files[id_]) {
    file_.label_base = trace.labels.size();
  }

  Nanos load() {
    const Fd fd = open_file(file_.path, O_RDONLY);
    file_.bytes = std::filesystem::file_size(file_.path);
    check_header(fd.get());

    BlockScanner scanner(fd.get(), file_.bytes);
    while (const auto found = scanner.next()) {
      if (found->header.kind == BlockKind::kDefinitions) {
        read_definitions(fd.get(), found->offset, found->header);
      } else {
        index({id_, found->offset, found->header});
      }
    }
    for (const uint64_t offset : scanner.damage()) trace_.note_damage(id_, offset);
    for (const auto& [track, block] : open_spans_) {
      if (block.header.events > 0) trace_.blocks[track].push_back(block);
    }
    share_devices();
    return latest_;
  }

 private:
  void check_header(int fd) {
    FileHeader header;
    const size_t got = read_at(fd, 0, &header, sizeof header);
    BlockHeader first;
    // What a short file lacks keeps its default, so any prefix of a trace passes.
    if (header.magic != FileHeader::kMagic &&
        (read_at(fd, sizeof header, &first, sizeof first) != sizeof first || !is_intact(first))) {
      throw Error("'{}' is not a Weft trace", file_.path.string());
    }
    if (got == sizeof header && !is_intact(header)) {
      trace_.note_damage(id_, 0);
      header.version = kFormatVersion;
    }
    if (header.version > kFormatVersion) {
      throw Error("'{}' has format version {}, and this Weft reads up to {}; use a newer one",
                  file_.path.string(), header.version, kFormatVersion);
    }
    trace_.format_version = std::max(trace_.format_version, header.version);
  }

  void read_definitions(int fd, uint64_t offset, const BlockHeader& header) {
    if (header.sequence < next_definitions_) {  // the spare copy
      if (!unpacker_.verify(fd, offset, header)) trace_.note_damage(id_, offset);
      return;
    }
    std::optional<Definitions> definitions;
    if (unpacker_.unpack(fd, offset, header)) definitions = decode_definitions(unpacker_.payload());
    if (!definitions) {
      trace_.note_damage(id_, offset);
      return;
    }
    next_definitions_ = uint64_t{header.sequence} + 1;
    define_labels(*definitions);
    define_places(*definitions);
    define_run(*definitions);
  }

  void define_labels(Definitions& definitions) {
    for (Key& key : definitions.keys) {
      if (key.type > kLastValueType) key.type = ValueType::kUnsigned;
      define(file_.keys, trace_.keys, std::move(key));
    }
    for (Schema& schema : definitions.schemas) {
      const auto known = [&](KeyId& key) { return translate(file_.keys, key); };
      if (schema.role > kLastRole || schemas_.contains(schema.id)) continue;
      if (std::ranges::all_of(schema.keys, known))
        define(schemas_, trace_.schemas, std::move(schema));
    }
    const uint32_t first = index_of(definitions.first_label);
    if (first < file_.label_count || first - file_.label_count > kMaxMissingLabels - missing_)
      return;
    for (; file_.label_count < first; ++missing_) add_missing_label();
    for (LabelDefinition& label : definitions.labels) {
      if (translate(schemas_, label.schema)) {
        const bool is_symbol = (trace_.schemas[label.schema].traits & kSymbol) != 0;
        add_label({is_symbol ? symbol_id(label.name) : name_id(label.name), label.schema});
      } else {
        add_missing_label();
      }
    }
  }

  void define_places(Definitions& definitions) {
    for (Process& process : definitions.processes) {
      process.start = bounded(process.start);
      if (process.end) process.end = bounded(*process.end);
      define(processes_, trace_.processes, std::move(process));
      if (trace_.file_of_process.size() < trace_.processes.size()) trace_.file_of_process.add(id_);
    }
    for (Thread& thread : definitions.threads) {
      if (translate(processes_, thread.process))
        define(threads_, trace_.threads, std::move(thread));
    }
    for (Device& device : definitions.devices) devices_[device.id] = std::move(device);
    for (Track& track : definitions.tracks) {
      if (const auto found = tracks_.find(track.id); found != tracks_.end()) {
        trace_.tracks[found->second].name = track.name;
      } else if (translate_owners(track)) {
        define(tracks_, trace_.tracks, std::move(track));
        trace_.blocks.add({});
      }
    }
  }

  // Its device keeps the file's id until share_devices().
  bool translate_owners(Track& track) const {
    if (track.kind != TrackKind::kSpans && (!track.thread || track.device)) return false;
    return translate(processes_, track.process) &&
           (!track.thread || translate(threads_, *track.thread)) &&
           (!track.device || devices_.contains(*track.device));
  }

  void define_run(Definitions& definitions) {
    if (definitions.recording) {
      file_.recording = std::move(*definitions.recording);
      file_.recording.start = bounded(file_.recording.start);
      file_.recording.start_unix_ns = bounded(file_.recording.start_unix_ns);
    }
    for (const Anchor& anchor : definitions.anchors) {
      file_.clocks[anchor.clock].add(anchor);
      latest_ = std::max(latest_, bounded(anchor.time));
    }
    std::ranges::move(definitions.problems, std::back_inserter(trace_.recorded_problems));
    if (definitions.outcome) {
      definitions.outcome->time = bounded(definitions.outcome->time);
      file_.outcome = definitions.outcome;
    }
    if (definitions.closed) {
      file_.closed = true;
      latest_ = std::max(latest_, bounded(*definitions.closed));
    }
  }

  void index(const Block& block) {
    const BlockKind kind = block.header.kind;
    if (kind != BlockKind::kLane && kind != BlockKind::kSpans && kind != BlockKind::kOpenSpans) {
      return;  // from a later release
    }
    TrackId track = block.header.track;
    const TrackKind expected = kind == BlockKind::kLane ? TrackKind::kLane : TrackKind::kSpans;
    if (!translate(tracks_, track) || trace_.tracks[track].kind != expected ||
        !file_.clocks.contains(block.header.clock)) {
      trace_.note_damage(id_, block.offset);
    } else if (kind == BlockKind::kOpenSpans) {
      open_spans_.insert_or_assign(track, block);
    } else {
      trace_.blocks[track].push_back(block);
    }
  }

  // Done last, because a runtime may describe a device after it has reported work on it.
  void share_devices() {
    HashMap<DeviceId, DeviceId> ids;
    for (auto& [local, device] : devices_) {
      const auto found = shared_.devices.find(device.uuid);
      if (found != shared_.devices.end()) {
        ids[local] = found->second;
        continue;
      }
      const std::string uuid = device.uuid;
      define(ids, trace_.devices, std::move(device));
      if (!uuid.empty()) shared_.devices[uuid] = ids[local];
    }
    for (const auto& [local, id] : tracks_) {
      if (auto& device = trace_.tracks[id].device) translate(ids, *device);
    }
  }

  // Adds a record under a new id of the trace's, or replaces the one that had its id in the file.
  template <class Id, class Record>
  static void define(HashMap<Id, Id>& ids, IdVector<Id, Record>& records, Record record) {
    const auto [found, added] = ids.try_emplace(record.id, static_cast<Id>(records.size()));
    record.id = found->second;
    if (added) records.add({});
    records[found->second] = std::move(record);
  }

  template <class Id>
  static bool translate(const HashMap<Id, Id>& ids, Id& id) {
    const auto found = ids.find(id);
    if (found != ids.end()) id = found->second;
    return found != ids.end();
  }

  NameId name_id(std::string_view name) {
    if (shared_.wanted == Names::kLeftOut) name = "";
    const HashedText hashed(name);
    if (const auto found = shared_.names.find(hashed); found != shared_.names.end()) {
      return found->second;
    }
    name = trace_.name_store.keep(name);
    return shared_.names[hashed.at(name)] = trace_.names.add(name);
  }

  NameId symbol_id(std::string_view symbol) {
    const auto [found, added] = shared_.symbols.try_emplace(std::string(symbol));
    if (added) found->second = name_id(demangle(found->first));
    return found->second;
  }

  void add_label(LabelEntry label) {
    trace_.labels.add(label);
    trace_.roles.add(trace_.schemas[label.schema].role);
    ++file_.label_count;
  }

  void add_missing_label() {
    add_label(trace_.labels[Trace::kAbandonLabel]);
    file_.lacks_labels = true;
  }

  Trace& trace_;
  SharedIds& shared_;
  FileId id_;
  File& file_;
  BlockUnpacker unpacker_;
  uint64_t next_definitions_ = 0;
  uint32_t missing_ = 0;
  Nanos latest_ = 0;
  HashMap<SchemaId, SchemaId> schemas_;
  HashMap<ProcessId, ProcessId> processes_;
  HashMap<ThreadId, ThreadId> threads_;
  HashMap<TrackId, TrackId> tracks_;
  std::map<DeviceId, Device> devices_;
  HashMap<TrackId, Block> open_spans_;
};

}  // namespace

Nanos load_file(const std::filesystem::path& path, Trace& trace, SharedIds& shared) {
  return FileLoader(path, trace, shared).load();
}

}  // namespace weft::trace
