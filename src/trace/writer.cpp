#include "trace/writer.hpp"

#include <random>

#include "base/error.hpp"
#include "base/problem_kinds.hpp"

namespace weft::trace {
namespace {

constexpr size_t kBatchBytes = 1U << 20;
constexpr size_t kBehindBytes = 8U << 20;
// Past this, a caller that doesn't hold back is made to wait.
constexpr size_t kMaxBacklogBytes = 24U << 20;

FileHeader new_header() {
  std::random_device random;
  FileHeader header;
  header.recording = std::uniform_int_distribution<uint64_t>()(random);
  header.checksum = header_checksum(header);
  return header;
}

size_t text_bytes(const std::vector<Property>& properties) {
  size_t bytes = 0;
  for (const Property& property : properties) {
    bytes += 32 + property.name.size() + property.text.size();
  }
  return bytes;
}

}  // namespace

Writer::Writer(const std::filesystem::path& folder, const Recording& recording,
               std::string_view name_prefix)
    : header_(new_header()),
      file_(folder / fmt::format("{}{:016x}.{}{}", name_prefix, header_.recording, header_.segment,
                                 kFileExtension)) {
  file_.append(bytes_of(header_));
  pending_.recording = recording;
  count_pending(0);
  flush();
  if (!file_.failure().empty()) {
    std::filesystem::remove(path());
    throw Error("{}", file_.failure());
  }
}

KeyId Writer::key(std::string_view name, ValueType type) {
  const std::scoped_lock lock(mutex_);
  const auto [found, added] =
      keys_.try_emplace({std::string(name), type}, static_cast<KeyId>(keys_.size()));
  if (added) queue(pending_.keys, {found->second, std::string(name), type}, name.size());
  return found->second;
}

const Schema& Writer::schema(const Schema& schema) {
  const std::scoped_lock lock(mutex_);
  const auto [found, added] = schemas_.try_emplace(
      {schema.role, schema.traits, schema.category, schema.keys, schema.constants}, schema);
  if (added) {
    found->second.id = static_cast<SchemaId>(schemas_.size() - 1);
    queue(pending_.schemas, found->second, schema.category.size() + text_bytes(schema.constants));
  }
  return found->second;
}

Label Writer::label(const Schema& schema, std::string_view name) {
  const HashedText hashed(name);
  const std::scoped_lock lock(mutex_);
  if (const auto found = labels_.find({hashed, schema.id}); found != labels_.end()) {
    return {found->second, &schema, found->first.first.text()};
  }
  const Label label{
      LabelId{index_of(pending_.first_label) + static_cast<uint32_t>(pending_.labels.size())},
      &schema, names_.keep(name)};
  labels_.emplace(std::pair(hashed.at(label.name), schema.id), label.id);
  queue(pending_.labels, {schema.id, label.name}, name.size());
  return label;
}

void Writer::put(const Process& process) {
  const std::scoped_lock lock(mutex_);
  queue(pending_.processes, process, process.name.size());
}

void Writer::put(const Thread& thread) {
  const std::scoped_lock lock(mutex_);
  queue(pending_.threads, thread, thread.name.size());
}

void Writer::put(const Device& device) {
  const std::scoped_lock lock(mutex_);
  queue(pending_.devices, device,
        device.name.size() + device.uuid.size() + text_bytes(device.properties));
}

void Writer::put(const Track& track) {
  const std::scoped_lock lock(mutex_);
  queue(pending_.tracks, track, track.name.size());
}

void Writer::put(const Anchor& anchor) {
  const std::scoped_lock lock(mutex_);
  queue(pending_.anchors, anchor, 0);
}

void Writer::put(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  pending_.outcome = outcome;
  count_pending(0);
}

void Writer::put(const Problem& problem) {
  const std::scoped_lock lock(mutex_);
  if (!pending_.problems.empty() && pending_.problems.back().kind == problem.kind &&
      pending_.problems.back().detail == problem.detail) {
    pending_.problems.back().count += problem.count;
  } else {
    queue(pending_.problems, problem, problem.kind.size() + problem.detail.size());
  }
}

void Writer::append(std::string_view block) {
  const std::scoped_lock lock(mutex_);
  pack_definitions();
  file_.append(block);
  if (file_.backlog() >= kBatchBytes) file_.start_writing();
  if (file_.backlog() >= kMaxBacklogBytes) file_.finish_writing();
}

void Writer::flush() {
  const std::scoped_lock lock(mutex_);
  pack_definitions();
  file_.finish_writing();
  note_failure();
}

void Writer::start_flush() {
  const std::scoped_lock lock(mutex_);
  pack_definitions();
  file_.start_writing();
  note_failure();
}

bool Writer::is_behind() const {
  const std::scoped_lock lock(mutex_);
  return file_.backlog() >= kBehindBytes;
}

void Writer::close(Nanos time) {
  {
    const std::scoped_lock lock(mutex_);
    pending_.closed = time;
    count_pending(0);
  }
  flush();
}

std::string Writer::failure() const {
  const std::scoped_lock lock(mutex_);
  return file_.failure();
}

template <class Record>
void Writer::queue(std::vector<Record>& list, const Record& record, size_t text_bytes) {
  list.push_back(record);
  count_pending(text_bytes);
}

void Writer::count_pending(size_t text_bytes) {
  pending_bytes_ += 64 + text_bytes;
  if (pending_bytes_ >= kBatchBytes) pack_definitions();
}

void Writer::pack_definitions() {
  if (pending_bytes_ == 0) return;
  Payload payload;
  encode(pending_, payload.bytes);
  const std::string_view block =
      packer_.pack({.kind = BlockKind::kDefinitions, .sequence = definition_blocks_++}, payload);
  // Twice, because damage to the only copy would take every event that uses it along.
  file_.append(block);
  file_.append(block);

  const LabelId next{index_of(pending_.first_label) +
                     static_cast<uint32_t>(pending_.labels.size())};
  pending_ = {};
  pending_.first_label = next;
  pending_bytes_ = 0;
}

void Writer::note_failure() {
  if (file_.failure().empty()) return;
  Payload payload;
  encode({.problems = {{problem::kDiskFull, 1}}}, payload.bytes);
  file_.append_last_words(
      packer_.pack({.kind = BlockKind::kDefinitions, .sequence = definition_blocks_++}, payload));
}

}  // namespace weft::trace
