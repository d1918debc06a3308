#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

#include "base/hash.hpp"
#include "base/text_store.hpp"
#include "trace/append_file.hpp"
#include "trace/block_codec.hpp"
#include "trace/definitions.hpp"

namespace weft::trace {

// A name with its schema, as the file knows it. It stays valid as long as its Writer.
struct Label {
  LabelId id{};
  const Schema* schema = nullptr;
  std::string_view name;
};

// Appends to one file of a trace, and sees to it that definitions precede their use. Any thread
// may call it. Events go through the builders in block_builders.hpp.
class Writer {
 public:
  // Creates a new file in the trace's folder.
  Writer(const std::filesystem::path& folder, const Recording& recording,
         std::string_view name_prefix = "");

  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

  [[nodiscard]] uint64_t recording_id() const { return header_.recording; }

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

  void append(std::string_view block);

  // Hands all that was given so far to the kernel, after which it survives a kill.
  void flush();
  // The same in the background, once the last such write has ended.
  void start_flush();
  // Whether storage is so far behind that the caller had better hold back.
  [[nodiscard]] bool is_behind() const;
  // Marks the recording as complete.
  void close(Nanos time);

  // Why writing stopped, or empty. After a failure the file keeps its valid prefix.
  [[nodiscard]] std::string failure() const;

 private:
  using SchemaKey =
      std::tuple<Role, Traits, std::string, std::vector<KeyId>, std::vector<Property>>;

  template <class Record>
  void queue(std::vector<Record>& list, const Record& record, size_t text_bytes);
  void count_pending(size_t text_bytes);
  void pack_definitions();
  void note_failure();

  mutable std::mutex mutex_;
  FileHeader header_;
  AppendFile file_;

  Definitions pending_;
  size_t pending_bytes_ = 0;
  uint32_t definition_blocks_ = 0;
  BlockPacker packer_;

  std::map<std::pair<std::string, ValueType>, KeyId> keys_;
  std::map<SchemaKey, Schema> schemas_;
  TextStore names_;
  HashMap<std::pair<HashedText, SchemaId>, LabelId> labels_;
  std::tuple<ProcessId, ThreadId, DeviceId, TrackId> next_ids_;
};

}  // namespace weft::trace
