#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

#include "trace/append_file.hpp"
#include "trace/block_codec.hpp"
#include "trace/carryover.hpp"
#include "trace/label_table.hpp"

namespace weft::trace {

enum class Segments : bool { kOne, kMany };

// Appends to one recording of a trace, and sees to it that definitions precede their use. Any
// thread may call it. Events go through the builders in block_builders.hpp.
class Writer {
 public:
  // Creates a new file in the trace's folder.
  Writer(const std::filesystem::path& folder, const Recording& recording,
         std::string_view name_prefix = "", Segments segments = Segments::kOne);

  // What the paths of its files start with.
  [[nodiscard]] const std::filesystem::path& stem() const { return stem_; }
  [[nodiscard]] uint64_t recording_id() const { return header_.recording; }

  [[nodiscard]] bool has_segments() const { return carryover_ != nullptr; }

  // These return the same thing when given the same thing. A schema's own id is ignored.
  KeyId key(std::string_view name, ValueType type);
  const Schema& schema(const Schema& schema);
  Label label(const Schema& schema, std::string_view name);

  // Gives a process, thread, device or track its id, and defines it.
  template <class Descriptor>
  void add(Descriptor& descriptor) {
    {
      const std::scoped_lock lock(mutex_);
      descriptor.id = std::get<decltype(descriptor.id)>(next_ids_);
      std::get<decltype(descriptor.id)>(next_ids_) =
          decltype(descriptor.id){index_of(descriptor.id) + 1};
    }
    put(descriptor);
  }

  void put(const Process& process);
  void put(const Thread& thread);
  void put(const Device& device);
  void put(const Track& track);
  void put(const Anchor& anchor);
  void put(const Outcome& outcome);
  void put(const Problem& problem);

  // Nothing more will refer to these, so later segments leave them out. A process's threads and
  // tracks go with its end.
  void retire(ThreadId thread);
  void retire(DeviceId device);
  void retire(TrackId track);

  void append(std::string_view block);
  // These are for blocks that leave something open, which a later segment has to list again.
  void append(std::string_view block, const Lane& lane);
  void append(TrackId track, OpenSpanList list);

  // The next two take Segments::kMany, and neither waits for storage.
  // Goes on in a new file that needs no earlier one to be read, and forgets the labels that are not
  // in use. No builder may hold rows.
  void start_segment(Nanos time);
  // So that a burst can't make a segment of any size, one that has these bytes ends by itself.
  void limit_segments(uint64_t bytes) { segment_limit_ = bytes; }

  struct Extent {
    uint32_t segment = 0;
    uint64_t bytes = 0;
    uint64_t opening_bytes = 0;  // Those of them that say again what earlier segments said.
    // About the memory that has been taken by what was defined since start_segment().
    uint64_t new_definitions = 0;
    uint64_t appended = 0;  // These two count over all segments.
    uint64_t written = 0;

    // At least half of a segment is news, however much is open when it starts.
    [[nodiscard]] bool has_reached(uint64_t limit) const {
      return bytes >= std::max(limit, 2 * opening_bytes);
    }
  };
  // How far the current segment has come, and those that have ended since the last call.
  [[nodiscard]] Extent extent() const;
  std::vector<Extent> take_ended_segments();

  // Hands all that was given so far to the kernel, after which it survives a kill.
  void flush();
  // The same in the background, once the last such write has ended.
  void start_flush();
  // Whether storage is so far behind that the caller had better hold back.
  [[nodiscard]] bool is_behind() const;
  // For whoever deletes its old segments, and can't keep up.
  void set_behind(bool is_behind) { is_set_behind_ = is_behind; }
  // Marks the recording as complete.
  void close(Nanos time);

  // Why writing stopped, or empty. After a failure the file keeps its valid prefix.
  [[nodiscard]] std::string failure() const;

 private:
  using SchemaKey =
      std::tuple<Role, Traits, std::string, std::vector<KeyId>, std::vector<Property>>;

  template <class Record>
  void queue(std::vector<Record>& list, const Record& record);
  template <class Record>
  void define(std::vector<Record>& list, const Record& record);
  void queue_label(LabelDefinition label);
  void append_block(std::string_view block);
  [[nodiscard]] Extent current_extent() const;
  void open_next_segment();
  void restate_definitions(const Carryover& live);
  void count_pending(size_t text_bytes);
  void pack_definitions();
  void note_failure();

  mutable std::mutex mutex_;
  FileHeader header_;
  std::filesystem::path stem_;
  AppendFile file_;
  std::atomic<bool> is_set_behind_ = false;

  std::unique_ptr<Carryover> carryover_;  // Null if there is only one segment.
  uint64_t segment_start_ = 0;            // In bytes over all segments.
  Nanos segment_time_ = 0;
  uint64_t segment_limit_ = UINT64_MAX;
  std::vector<Extent> ended_segments_;
  uint64_t opening_bytes_ = 0;
  uint64_t new_definitions_ = 0;

  Definitions pending_;
  size_t pending_bytes_ = 0;
  std::optional<LabelId> next_pending_label_;
  uint32_t definition_blocks_ = 0;
  BlockPacker packer_;

  std::map<std::pair<std::string, ValueType>, KeyId> keys_;
  std::map<SchemaKey, Schema> schemas_;
  LabelTable labels_;
  std::tuple<ProcessId, ThreadId, DeviceId, TrackId> next_ids_;
};

}  // namespace weft::trace
