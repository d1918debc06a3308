#include "trace/file_loader.hpp"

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
constexpr size_t kMaxHistoryBytes = 1U << 30;

Nanos bounded(Nanos time) { return std::clamp<Nanos>(time, 0, kTimeLimit); }

class RecordingLoader {
 public:
  RecordingLoader(Trace& trace, SharedIds& shared)
      : trace_(trace), shared_(shared), run_id_(trace.runs.add({})), run_(trace.runs[run_id_]) {}

  Nanos load(RecordingFiles files) {
    const size_t first_file = trace_.files.size();
    shares_labels_ = files.segments.size() > 1;
    if (files.ending) load_file(std::move(*files.ending));
    if (files.history) load_history(std::move(*files.history));
    load_segments(files.segments);

    for (const auto& [track, block] : open_spans_) {
      if (block.header.events > 0) trace_.blocks[track].push_back(block);
    }
    share_devices();
    run_.history.translate_places([this](auto& id) { return translate(id); });
    if (run_.closed || !files.history) {
      for (size_t file = first_file; file < trace_.files.size(); ++file) {
        trace_.files[static_cast<FileId>(file)].fd = {};
      }
    }
    return latest_;
  }

 private:
  void load_segments(std::vector<OpenFile>& segments) {
    uint64_t expected = run_.history.first_segment;
    std::optional<FileId> before;
    for (OpenFile& segment : segments) {
      if (segment.segment < expected) continue;  // The history stands for it.
      if (segment.segment > expected) before.reset();
      run_.missing_segments += segment.segment - std::exchange(expected, segment.segment + 1ULL);
      const bool is_cut = run_.snapshot && &segment == &segments.back();
      load_file(std::move(segment), is_cut ? run_.snapshot->last_segment_bytes : UINT64_MAX);
      if (before && trace_.files[*before].bytes < bytes_before_) {
        trace_.note_damage(*before, trace_.files[*before].bytes);
      }
      before = id_;
    }
  }

  void load_file(OpenFile opened, uint64_t most_bytes = UINT64_MAX) {
    const uint64_t bytes = std::min(opened.bytes(), most_bytes);
    const int fd = opened.fd.get();
    id_ = trace_.files.add({opened.path, std::move(opened.fd), bytes, run_id_, opened.segment});
    file_ = &trace_.files[id_];
    next_definitions_ = next_history_ = bytes_before_ = missing_ = 0;
    check_header(fd);

    BlockScanner scanner(fd, bytes);
    while (const auto found = scanner.next()) {
      const Block block{id_, found->offset, found->header};
      if (block.header.kind == BlockKind::kDefinitions) {
        read_definitions(block);
      } else if (block.header.kind == BlockKind::kHistory) {
        read_history(block);
      } else {
        index(block);
      }
    }
    for (const uint64_t offset : scanner.damage()) trace_.note_damage(id_, offset);

    const auto breaks_run = [](LabelId a, LabelId b) { return index_of(a) + 1 != index_of(b); };
    const std::vector<LabelId>& labels = file_->labels;
    file_->labels_are_consecutive = !labels.empty() && labels[0] != Trace::kAbandonLabel &&
                                    std::ranges::adjacent_find(labels, breaks_run) == labels.end();
  }

  void load_history(OpenFile opened) {
    load_file(std::move(opened));
    std::optional<History> history = decode_history(std::exchange(history_bytes_, {}));
    bool is_sound = history && history->first_segment >= file_->segment;
    if (is_sound) {
      history->for_each_label(
          [&](LabelId label) { is_sound &= index_of(label) < history->names.size(); });
    }
    if (!is_sound) {
      trace_.note_damage(id_, 0);
      return;
    }
    std::map<std::tuple<std::string_view, Traits, bool>, SchemaId> schemas;
    file_->labels.clear();
    for (const NameTotals& name : history->names) {
      const auto [schema, is_new] = schemas.try_emplace(
          {name.category, name.traits, name.is_mark}, static_cast<SchemaId>(trace_.schemas.size()));
      const Role role = name.is_mark ? Role::kMark : Role::kBegin;
      if (is_new) trace_.schemas.add({schema->second, role, name.traits, name.category});
      file_->labels.push_back(add_label({name_id(name.name), schema->second}));
    }
    history->for_each_label([this](LabelId& label) { label = file_->labels[index_of(label)]; });
    history->for_each_time([](Nanos& time) { time = bounded(time); });
    run_.history = std::move(*history);
    run_.history_file = id_;
  }

  void check_header(int fd) {
    FileHeader header;
    const size_t got = read_at(fd, 0, &header, sizeof header);
    BlockHeader first;
    // What a short file lacks keeps its default, so any prefix of a trace passes.
    if (header.magic != FileHeader::kMagic &&
        (read_at(fd, sizeof header, &first, sizeof first) != sizeof first || !is_intact(first))) {
      throw Error("'{}' is not a Weft trace", file_->path.string());
    }
    if (got == sizeof header && !is_intact(header)) {
      trace_.note_damage(id_, 0);
      header.version = kFormatVersion;
    }
    if (header.version > kFormatVersion) {
      throw Error("'{}' has format version {}, and this Weft reads up to {}; use a newer one",
                  file_->path.string(), header.version, kFormatVersion);
    }
    trace_.format_version = std::max(trace_.format_version, header.version);
  }

  // For blocks that are written twice. Returns false for the spare copy, and for one with damage.
  bool unpack_once(const Block& block, uint64_t next_sequence) {
    const int fd = file_->fd.get();
    const bool is_spare = block.header.sequence < next_sequence;
    const bool is_sound = is_spare ? unpacker_.verify(fd, block.offset, block.header)
                                   : unpacker_.unpack(fd, block.offset, block.header);
    if (!is_sound) trace_.note_damage(id_, block.offset);
    return is_sound && !is_spare;
  }

  void read_history(const Block& block) {
    if (!unpack_once(block, next_history_) || block.header.sequence != next_history_ ||
        history_bytes_.size() > kMaxHistoryBytes) {
      return;
    }
    history_bytes_ += unpacker_.payload();
    ++next_history_;
  }

  void read_definitions(const Block& block) {
    if (!unpack_once(block, next_definitions_)) return;
    std::optional<Definitions> definitions = decode_definitions(unpacker_.payload());
    if (!definitions) {
      trace_.note_damage(id_, block.offset);
      return;
    }
    next_definitions_ = uint64_t{block.header.sequence} + 1;
    define_schemas(*definitions);
    define_labels(*definitions);
    define_places(*definitions);
    define_run(*definitions);
  }

  // Labels rely on these, so they never change.
  void define_schemas(Definitions& definitions) {
    for (Key& key : definitions.keys) {
      if (key.type > kLastValueType) key.type = ValueType::kUnsigned;
      if (!run_.ids<KeyId>().contains(key.id)) define(trace_.keys, std::move(key));
    }
    for (Schema& schema : definitions.schemas) {
      const auto known = [&](KeyId& key) { return translate(key); };
      if (schema.role > kLastRole || run_.ids<SchemaId>().contains(schema.id)) continue;
      if (std::ranges::all_of(schema.keys, known)) define(trace_.schemas, std::move(schema));
    }
  }

  void define_labels(Definitions& definitions) {
    std::vector<LabelId>& labels = file_->labels;
    uint64_t next = 0;
    for (LabelDefinition& label : definitions.labels) {
      const uint64_t id = label.id ? index_of(*label.id) : next;
      next = id + 1;
      if (id >= labels.size()) {
        if (id - labels.size() > kMaxMissingLabels - missing_) return;
        missing_ += id - labels.size();
        labels.resize(id + 1, Trace::kAbandonLabel);
      }
      if (labels[id] != Trace::kAbandonLabel || !translate(label.schema)) continue;
      const bool is_symbol = (trace_.schemas[label.schema].traits & kSymbol) != 0;
      labels[id] =
          add_label({is_symbol ? symbol_id(label.name) : name_id(label.name), label.schema});
    }
  }

  void define_places(Definitions& definitions) {
    for (Process& process : definitions.processes) {
      process.start = bounded(process.start);
      if (process.end) process.end = bounded(*process.end);
      file_->processes.push_back(define(trace_.processes, std::move(process)));
      if (trace_.run_of_process.size() < trace_.processes.size())
        trace_.run_of_process.add(run_id_);
    }
    for (Thread& thread : definitions.threads) {
      if (translate(thread.process))
        file_->threads.push_back(define(trace_.threads, std::move(thread)));
    }
    for (Device& device : definitions.devices) devices_[device.id] = std::move(device);
    for (Track& track : definitions.tracks) {
      if (translate(track.id)) {
        trace_.tracks[track.id].name = track.name;
        file_->tracks.push_back(track.id);
      } else if (translate_owners(track)) {
        file_->tracks.push_back(define(trace_.tracks, std::move(track)));
        trace_.blocks.add({});
      }
    }
  }

  // Its device keeps the recording's id until share_devices().
  bool translate_owners(Track& track) const {
    if (track.kind != TrackKind::kSpans && (!track.thread || track.device)) return false;
    return translate(track.process) && (!track.thread || translate(*track.thread)) &&
           (!track.device || devices_.contains(*track.device));
  }

  void define_run(Definitions& definitions) {
    if (definitions.recording) {
      run_.recording = std::move(*definitions.recording);
      run_.recording.start = bounded(run_.recording.start);
      run_.recording.start_unix_ns = bounded(run_.recording.start_unix_ns);
    }
    if (definitions.segment) {
      file_->start = bounded(definitions.segment->time);
      bytes_before_ = definitions.segment->bytes_before;
      latest_ = std::max(latest_, file_->start);
    }
    for (const Anchor& anchor : definitions.anchors) {
      run_.clocks[anchor.clock].add(anchor);
      latest_ = std::max(latest_, bounded(anchor.time));
    }
    std::ranges::move(definitions.problems, std::back_inserter(file_->problems));
    if (definitions.outcome) {
      definitions.outcome->time = bounded(definitions.outcome->time);
      run_.outcome = definitions.outcome;
    }
    if (definitions.snapshot) run_.snapshot = std::move(definitions.snapshot);
    if (definitions.closed) {
      run_.closed = true;
      latest_ = std::max(latest_, bounded(*definitions.closed));
    }
  }

  void index(const Block& block) {
    const BlockKind kind = block.header.kind;
    if (!is_of_lane(kind) && kind != BlockKind::kSpans && kind != BlockKind::kOpenSpans) {
      return;  // from a later release
    }
    TrackId track = block.header.track;
    const TrackKind expected = is_of_lane(kind) ? TrackKind::kLane : TrackKind::kSpans;
    if (!translate(track) || trace_.tracks[track].kind != expected ||
        !run_.clocks.contains(block.header.clock)) {
      trace_.note_damage(id_, block.offset);
      return;
    }
    std::vector<Block>& blocks = trace_.blocks[track];
    if (kind == BlockKind::kOpenSpans) {
      open_spans_.insert_or_assign(track, block);
    } else if (kind != BlockKind::kOpenRanges || blocks.empty() ||
               blocks.back().header.sequence != block.header.sequence) {
      blocks.push_back(block);
    }
  }

  // Done last, because a runtime may describe a device after it has reported work on it.
  void share_devices() {
    for (auto& [local, device] : devices_) {
      const std::string uuid = device.uuid;
      if (const auto found = shared_.devices.find(uuid); found != shared_.devices.end()) {
        run_.ids<DeviceId>()[local] = found->second;
        continue;
      }
      const DeviceId id = define(trace_.devices, std::move(device));
      if (!uuid.empty()) shared_.devices[uuid] = id;
    }
    for (const auto& [local, id] : run_.ids<TrackId>()) {
      if (auto& device = trace_.tracks[id].device) translate(*device);
    }
  }

  // Adds a record under a new id of the trace's, or replaces the one that had its id.
  template <class Id, class Record>
  Id define(IdVector<Id, Record>& records, Record record) {
    const auto [found, added] =
        run_.ids<Id>().try_emplace(record.id, static_cast<Id>(records.size()));
    record.id = found->second;
    if (added) records.add({});
    records[found->second] = std::move(record);
    return found->second;
  }

  template <class Id>
  bool translate(Id& id) const {
    const auto found = run_.ids<Id>().find(id);
    if (found == run_.ids<Id>().end()) return false;
    id = found->second;
    return true;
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

  LabelId add_label(LabelEntry label) {
    if (shares_labels_) {
      const auto [found, added] = labels_.try_emplace({label.name, label.schema},
                                                      static_cast<LabelId>(trace_.labels.size()));
      if (!added) return found->second;
    }
    trace_.roles.add(trace_.schemas[label.schema].role);
    return trace_.labels.add(label);
  }

  Trace& trace_;
  SharedIds& shared_;
  RunId run_id_;
  Run& run_;
  BlockUnpacker unpacker_;
  Nanos latest_ = 0;
  std::map<DeviceId, Device> devices_;
  HashMap<TrackId, Block> open_spans_;
  bool shares_labels_ = false;  // Segments define the same ones over again.
  HashMap<std::pair<NameId, SchemaId>, LabelId> labels_;

  // Of the file that is being loaded.
  FileId id_{};
  File* file_ = nullptr;
  uint64_t next_definitions_ = 0;
  uint64_t next_history_ = 0;
  uint64_t bytes_before_ = 0;
  uint64_t missing_ = 0;
  std::string history_bytes_;
};

}  // namespace

Nanos load_recording(RecordingFiles files, Trace& trace, SharedIds& shared) {
  return RecordingLoader(trace, shared).load(std::move(files));
}

}  // namespace weft::trace
