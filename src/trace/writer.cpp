#include "trace/writer.hpp"

#include <random>

#include "base/error.hpp"
#include "base/problem_kinds.hpp"
#include "trace/recording_files.hpp"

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
size_t text_bytes(const Schema& schema) {
  return schema.category.size() + text_bytes(schema.constants);
}
size_t text_bytes(const Device& device) {
  return device.name.size() + device.uuid.size() + text_bytes(device.properties);
}
size_t text_bytes(const Problem& problem) { return problem.kind.size() + problem.detail.size(); }
size_t text_bytes(const Anchor& /*anchor*/) { return 0; }
size_t text_bytes(const auto& named) { return named.name.size(); }

}  // namespace

Writer::Writer(const std::filesystem::path& folder, const Recording& recording,
               std::string_view name_prefix, Segments segments)
    : header_(new_header()),
      stem_(folder / fmt::format("{}{:016x}", name_prefix, header_.recording)),
      file_(segment_path(stem_, 0)),
      labels_(segments == Segments::kMany) {
  if (segments == Segments::kMany) carryover_ = std::make_unique<Carryover>(Carryover{recording});
  file_.append(bytes_of(header_));
  pending_.recording = recording;
  count_pending(0);
  flush();
  if (!file_.failure().empty()) {
    std::filesystem::remove(segment_path(stem_, 0));
    throw Error("{}", file_.failure());
  }
}

KeyId Writer::key(std::string_view name, ValueType type) {
  const std::scoped_lock lock(mutex_);
  const auto [found, added] =
      keys_.try_emplace({std::string(name), type}, static_cast<KeyId>(keys_.size()));
  if (added) queue(pending_.keys, {found->second, std::string(name), type});
  return found->second;
}

const Schema& Writer::schema(const Schema& schema) {
  const std::scoped_lock lock(mutex_);
  const auto [found, added] = schemas_.try_emplace(
      {schema.role, schema.traits, schema.category, schema.keys, schema.constants}, schema);
  if (added) {
    found->second.id = static_cast<SchemaId>(schemas_.size() - 1);
    queue(pending_.schemas, found->second);
  }
  return found->second;
}

Label Writer::label(const Schema& schema, std::string_view name) {
  const HashedText hashed(name);
  const std::scoped_lock lock(mutex_);
  auto [label, is_new] = labels_.intern(schema, hashed);
  if (is_new) queue_label({schema.id, label.name, label.id});
  return std::move(label);
}

void Writer::put(const Process& process) { define(pending_.processes, process); }
void Writer::put(const Thread& thread) { define(pending_.threads, thread); }
void Writer::put(const Device& device) { define(pending_.devices, device); }
void Writer::put(const Track& track) { define(pending_.tracks, track); }
void Writer::put(const Anchor& anchor) { define(pending_.anchors, anchor); }

void Writer::put(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  pending_.outcome = outcome;
  if (carryover_) carryover_->outcome = outcome;
  count_pending(0);
}

void Writer::put(const Problem& problem) {
  const std::scoped_lock lock(mutex_);
  if (!pending_.problems.empty() && pending_.problems.back().kind == problem.kind &&
      pending_.problems.back().detail == problem.detail) {
    pending_.problems.back().count += problem.count;
  } else {
    queue(pending_.problems, problem);
  }
}

void Writer::retire(ThreadId thread) {
  const std::scoped_lock lock(mutex_);
  if (carryover_) carryover_->retired_threads.insert(thread);
}

void Writer::retire(DeviceId device) {
  const std::scoped_lock lock(mutex_);
  if (carryover_) carryover_->devices.erase(device);
}

void Writer::retire(TrackId track) {
  const std::scoped_lock lock(mutex_);
  if (carryover_) carryover_->retired_tracks.insert(track);
}

void Writer::append(std::string_view block) {
  const std::scoped_lock lock(mutex_);
  append_block(block);
}

void Writer::append(std::string_view block, const Lane& lane) {
  const std::scoped_lock lock(mutex_);
  append_block(block);
  if (carryover_) carryover_->note(lane);
}

void Writer::append(TrackId track, OpenSpanList list) {
  const std::scoped_lock lock(mutex_);
  append_block(list.block);
  if (carryover_) carryover_->note(track, std::move(list));
}

void Writer::start_segment(Nanos time) {
  const std::scoped_lock lock(mutex_);
  pack_definitions();
  carryover_->prune();
  labels_.forget_unused(carryover_->labels_in_use());
  segment_time_ = time;
  open_next_segment();
  new_definitions_ = 0;
  file_.start_writing();
}

Writer::Extent Writer::extent() const {
  const std::scoped_lock lock(mutex_);
  return current_extent();
}

std::vector<Writer::Extent> Writer::take_ended_segments() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(ended_segments_, {});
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
  return file_.backlog() >= kBehindBytes || is_set_behind_;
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
void Writer::queue(std::vector<Record>& list, const Record& record) {
  list.push_back(record);
  count_pending(text_bytes(record));
}

template <class Record>
void Writer::define(std::vector<Record>& list, const Record& record) {
  const std::scoped_lock lock(mutex_);
  if (carryover_) carryover_->note(record);
  queue(list, record);
}

void Writer::append_block(std::string_view block) {
  pack_definitions();
  if (current_extent().has_reached(segment_limit_)) {
    carryover_->prune();
    open_next_segment();
  }
  file_.append(block);
  if (file_.backlog() >= kBatchBytes) file_.start_writing();
  if (file_.backlog() >= kMaxBacklogBytes) file_.finish_writing();
}

void Writer::open_next_segment() {
  const Extent ended = ended_segments_.emplace_back(current_extent());
  segment_start_ = ended.appended;
  pending_.segment = {segment_time_, ended.bytes};
  ++header_.segment;
  header_.checksum = header_checksum(header_);
  file_.continue_in(segment_path(stem_, header_.segment));
  file_.append(bytes_of(header_));
  definition_blocks_ = 0;

  const Carryover& live = *carryover_;
  restate_definitions(live);
  for (const auto& [track, lane] : live.open_lanes) {
    Payload payload;
    append_open_ranges(payload, lane.open);
    file_.append(packer_.pack({.kind = BlockKind::kOpenRanges,
                               .clock = lane.clock,
                               .track = track,
                               .sequence = lane.blocks - 1,
                               .first = lane.latest,
                               .last = lane.latest,
                               .open_at_end = static_cast<uint32_t>(lane.open.size())},
                              payload));
  }
  for (const auto& [track, list] : live.open_spans) file_.append(list.block);
  opening_bytes_ = file_.appended() - segment_start_;
  new_definitions_ = ended.new_definitions;
}

Writer::Extent Writer::current_extent() const {
  return {.segment = header_.segment,
          .bytes = file_.appended() - segment_start_,
          .opening_bytes = opening_bytes_,
          .new_definitions = new_definitions_,
          .appended = file_.appended(),
          .written = file_.written()};
}

void Writer::queue_label(LabelDefinition label) {
  const LabelId id = label.id.value_or(LabelId{});
  if (std::exchange(next_pending_label_, LabelId{index_of(id) + 1}) == id) label.id.reset();
  queue(pending_.labels, label);
}

void Writer::restate_definitions(const Carryover& live) {
  pending_.recording = live.recording;
  pending_.outcome = live.outcome;
  count_pending(0);
  for (const auto& [key, id] : keys_) queue(pending_.keys, {id, key.first, key.second});
  for (const auto& [key, schema] : schemas_) queue(pending_.schemas, schema);
  for (const LabelDefinition& label : labels_.definitions()) queue_label(label);
  for (const auto& [id, process] : live.processes) queue(pending_.processes, process);
  for (const auto& [id, thread] : live.threads) queue(pending_.threads, thread);
  for (const auto& [id, device] : live.devices) queue(pending_.devices, device);
  for (const auto& [id, track] : live.tracks) queue(pending_.tracks, track);
  for (const auto& [clock, anchors] : live.anchors) {
    for (const Anchor& anchor : anchors) queue(pending_.anchors, anchor);
  }
  pack_definitions();
}

void Writer::count_pending(size_t text_bytes) {
  pending_bytes_ += 64 + text_bytes;
  new_definitions_ += 64 + text_bytes;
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

  pending_ = {};
  next_pending_label_.reset();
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
