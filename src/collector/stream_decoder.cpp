#include "collector/stream_decoder.hpp"

#include <bit>
#include <cstring>

#include "base/problem_kinds.hpp"
#include "base/text.hpp"

namespace weft::collector {
namespace {

using wire::Op;

// The compiler may otherwise read a word again after it was checked, and find it changed.
uint64_t read_once(const uint64_t* word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }

bool is_plain_span(const std::optional<trace::Label>& label) {
  return label && label->schema->role == Role::kSpan && label->schema->keys.empty();
}

template <class Struct>
Struct read_struct(std::span<const uint64_t> values) {
  Struct copy{};
  std::memcpy(&copy, values.data(), sizeof copy);
  return copy;
}

}  // namespace

void StreamDecoder::start(Worker& worker) {
  worker_ = &worker;
  last_queue_track_ = nullptr;  // It may have been retired.
  worker.lanes.start(lane_.lane);
}

void StreamDecoder::finish() {
  worker_->lanes.finish();
  process_->write(worker_->spans);
}

// Ends, literal names and names that were seen before are dealt with here, and all else in apply().
[[gnu::flatten]] bool StreamDecoder::decode(std::span<const uint64_t> words) {
  trace::LaneBuilder& rows = worker_->lanes;
  LabelCache& labels = worker_->labels;
  const trace::Ticks near = worker_->clocks->ticks();
  const bool has_limits = worker_->triggers->has_limits();
  const uint64_t* const end = words.data() + words.size();
  for (const uint64_t* at = words.data(); at != end;) {
    __builtin_prefetch(at + 128);  // from the core that wrote it
    const uint64_t first = read_once(at);
    const Op op = wire::op_of(first);
    const trace::Ticks time = wire::ticks_of(first, near);
    if (op == Op::kEnd) {
      if (has_limits) [[unlikely]]
        check_limit(time);
      lane_.can_end() ? rows.end(time) : lane_.end_hidden();
      ++at;
      continue;
    }
    if (end - at < 2) return false;
    const uint64_t second = read_once(at + 1);
    // With no values and no text, the whole word is the slot's number.
    if (op == Op::kEvent && second < slots_.size() && slots_[second].is_plain_range &&
        lane_.can_begin()) [[likely]] {
      rows.begin(slots_[second].label, time);
      at += 2;
      continue;
    }
    const auto shape = std::bit_cast<wire::Shape>(second);
    if (shape.words() > static_cast<size_t>(end - at)) return false;
    const std::string_view text(reinterpret_cast<const char*>(at + 2 + shape.values),
                                shape.text_bytes);
    const bool is_plain_name = op == Op::kNamedEvent && shape.values == 0 &&
                               shape.slot < slots_.size() && slots_[shape.slot].is_plain_range &&
                               text_.empty() && arguments_.empty() && lane_.can_begin();
    if (const auto* known =
            is_plain_name ? labels.find(*slots_[shape.slot].schema, text) : nullptr) {
      rows.begin(known->id, time);
    } else if (!apply({op, time, shape.slot, {at + 2, shape.values}, text})) {
      return false;
    }
    at += shape.words();
  }
  return true;
}

void StreamDecoder::abandon_open_ranges() {
  lane_.restate(0, 0, worker_->clocks->ticks(), worker_->lanes);
}

void StreamDecoder::look_at_open_ranges(Worker& worker) {
  for (const trace::OpenRange& range : lane_.lane.open) {
    worker.triggers->range_is_open(range.label, range.start, last_look_);
  }
  last_look_ = worker.clocks->ticks();
}

void StreamDecoder::tell_use(TracedProcess::InUse& in_use) const {
  if (thread_) in_use.tids.insert(thread_->tid);
  if (has_track_) in_use.lanes.insert(lane_.lane.track);
}

[[gnu::noinline]] void StreamDecoder::check_limit(trace::Ticks end) {
  if (!lane_.can_end()) return;
  const trace::OpenRange& range = lane_.lane.open.back();
  worker_->triggers->range_ended(range.label, range.start, end);
}

[[gnu::noinline]] bool StreamDecoder::apply(Record record) {
  if (!thread_ && record.op != Op::kOpen) return false;
  if (record.op == Op::kWaited) {  // It can come between the parts of a long text.
    if (record.values.size() == 1) waited(record.values[0], record.time);
    return true;
  }
  if (record.op == Op::kText || !text_.empty()) {
    text_ += record.text.substr(0, wire::kMaxText + 1 - text_.size());
    if (record.op == Op::kText) return true;
    if (text_.size() > wire::kMaxText) {
      text_.pop_back();
      report(problem::kTruncatedNames);
    }
    record.text = text_;
  }
  const bool made_sense = dispatch(record);
  if (!text_.empty()) std::string().swap(text_);
  if (record.op != Op::kArguments) arguments_.clear();
  if (worker_->spans.full()) process_->write(worker_->spans);
  return made_sense;
}

bool StreamDecoder::dispatch(const Record& record) {
  const std::span<const uint64_t> values = record.values;
  switch (record.op) {
    case Op::kEvent:
    case Op::kNamedEvent:
      return event(record);
    case Op::kSpan:
      return span(record);
    case Op::kDefine:
      return define(record);
    case Op::kRestate:
      if (values.size() != 2) return false;
      lane_.restate(values[0], values[1], record.time, worker_->lanes);
      return true;
    case Op::kArguments:
      return arguments_.read(values, record.text);
    case Op::kStart:
    case Op::kStartNamed:
      return start_range(record);
    case Op::kStop:
      if (values.size() != 1) return false;
      process_->stop_range(values[0], record.time, arguments_, *worker_);
      return true;
    case Op::kStopNamed:
      process_->stop_by_name(*thread_, record.text, record.time);
      return true;
    case Op::kTrackSpan:
      return span_on_track(record);
    case Op::kPause:
      if (values.size() != 2) return false;
      process_->add_pause(values[0], std::min(values[1], record.time), *worker_);
      return true;
    default:
      return describe(record);
  }
}

bool StreamDecoder::event(const Record& record) {
  const auto label = label_in(record.slot);
  if (!label || label->schema->keys.size() != record.values.size() || !need_lane()) return false;
  const Role role = label->schema->role;
  if (role != Role::kBegin && role != Role::kEnd && role != Role::kMark) return false;

  if (role == Role::kEnd && worker_->triggers->has_limits()) check_limit(record.time);
  if (role == Role::kBegin && !lane_.can_begin()) {
    lane_.hide(1);
    report(problem::kTooDeep);
  } else if (role == Role::kEnd && !lane_.can_end()) {
    lane_.end_hidden();
  } else if (record.op == Op::kNamedEvent) {
    named_event(*label->schema, record);
  } else {
    worker_->lanes.add(*label, record.time, {record.values});
  }
  return true;
}

void StreamDecoder::named_event(const trace::Schema& schema, const Record& record) {
  LabelCache& labels = worker_->labels;
  if (!arguments_.empty()) {
    const trace::Label& label = labels.get(schema, record.text, arguments_);
    arguments_.values.insert(arguments_.values.begin(), record.values.begin(), record.values.end());
    worker_->lanes.add(label, record.time, arguments_.attributes());
  } else if (const auto name =
                 schema.keys.empty() ? parse_pytorch_name(record.text) : std::nullopt) {
    worker_->lanes.add(labels.get(schema, *name), record.time,
                       {std::span(name->values).first(name->count), name->text});
  } else {
    worker_->lanes.add(labels.get(schema, record.text), record.time, {record.values});
  }
}

bool StreamDecoder::span(const Record& record) {
  auto label = label_in(record.slot);
  if (!label || label->schema->role < Role::kMark ||
      record.values.size() != wire::kSpanPlaceWords + label->schema->keys.size()) {
    return false;
  }
  const auto place = read_struct<wire::SpanPlace>(record.values);
  if (!worker_->clocks->is_possible(place)) {
    report(problem::kBadTimestamps);
    return true;
  }
  if (last_queue_track_ == nullptr || last_queue_ != std::pair(place.device, place.queue)) {
    last_queue_ = {place.device, place.queue};
    last_queue_track_ = &process_->queue_track(place.device, place.queue);
  }
  const bool is_stuck = label->schema->role == Role::kUnfinishedSpan;
  if (is_stuck) arguments_.clear();
  if (!record.text.empty() || !arguments_.empty()) {
    label = worker_->labels.get(*label->schema, record.text, arguments_);
  }
  const trace::ClockId clock = worker_->clocks->id(place.clock);
  auto values = record.values.subspan(wire::kSpanPlaceWords);
  if (!arguments_.empty()) {
    arguments_.values.insert(arguments_.values.begin(), values.begin(), values.end());
    values = arguments_.values;
  }
  if (is_stuck) {
    const std::scoped_lock lock(process_->mutex());
    worker_->spans.write_stuck(*last_queue_track_, clock, *label, place.start, values);
  } else {
    worker_->spans.add(*last_queue_track_, clock, *label, place.start, place.end,
                       {values, arguments_.text});
  }
  return true;
}

bool StreamDecoder::start_range(const Record& record) {
  const auto label = label_in(record.slot);
  if (record.values.size() != 1 || !is_plain_span(label)) return false;
  const uint64_t value = record.values[0];
  StartedRange range{.start = record.time, .arguments = arguments_};
  if (record.op == Op::kStart || value != 0)
    range.label = worker_->labels.get(*label->schema, record.text);
  if (record.op == Op::kStart) {
    process_->start_range(*thread_, value, std::move(range), *worker_);
  } else {
    process_->start_by_name(*thread_, record.text, std::move(range));
  }
  return true;
}

bool StreamDecoder::span_on_track(const Record& record) {
  const auto label = label_in(record.slot);
  if (record.values.size_bytes() != sizeof(wire::TrackSpan) || !is_plain_span(label)) return false;
  const auto times = worker_->clocks->place(read_struct<wire::TrackSpan>(record.values));
  if (!times) {
    report(problem::kBadSpanTimes);
    return true;
  }
  std::string_view name = record.text;
  SpanTrack& track = process_->named_track(take_field(name));
  worker_->spans.add(track, times->clock, worker_->labels.get(*label->schema, name, arguments_),
                     times->start, times->end, arguments_.attributes());
  return true;
}

bool StreamDecoder::define(const Record& record) {
  if (record.values.size() != 4 || record.slot >= wire::kSlots) return false;
  const uint64_t role = read_once(record.values.data());
  const uint64_t keys = read_once(&record.values[2]);
  const uint64_t constants = read_once(&record.values[3]);
  if (role > index_of(kLastRole) || keys > wire::kMaxValues || constants > wire::kMaxValues) {
    return false;
  }
  std::string_view text = record.text;
  trace::Schema wanted{.role = static_cast<Role>(role),
                       .traits = static_cast<Traits>(record.values[1]),
                       .category = std::string(take_field(text))};
  for (uint64_t i = 0; i < keys; ++i) {
    const std::string_view key = take_field(text);
    if (key.empty()) return false;
    const auto type = static_cast<ValueType>(key[0] - 1);
    if (type > kLastValueType || type == ValueType::kText) return false;
    wanted.keys.push_back(worker_->writer->key(key.substr(1), type));
  }
  for (uint64_t i = 0; i < constants; ++i) {
    wanted.constants.push_back({std::string(take_field(text)), std::string(take_field(text))});
  }
  const trace::Label label = worker_->writer->label(worker_->writer->schema(wanted), text);
  worker_->triggers->meet(label);
  if (record.slot >= slots_.size()) slots_.resize(record.slot + 1);
  const bool is_plain_range = wanted.role == Role::kBegin && keys == 0 && need_lane();
  slots_[record.slot] = {label.id, is_plain_range, label.schema};
  if (label.hold) holds_[record.slot] = label.hold;
  return true;
}

bool StreamDecoder::describe(const Record& record) {
  const std::span<const uint64_t> values = record.values;
  std::string_view text = record.text;
  if (record.op == Op::kOpen && values.size() == 2 && !thread_) {
    thread_ = {static_cast<uint32_t>(values[0]), static_cast<uint32_t>(values[1])};
    lane_name_ = text;
    process_->meet_thread(*thread_);
  } else if (record.op == Op::kNameThread && values.size() == 2) {
    process_->name_thread(values[0], text, values[1] != 0);
  } else if (record.op == Op::kNameQueue && values.size() == 1) {
    process_->name_queue(values[0], text);
  } else if (record.op == Op::kDevice && values.size() == 1) {
    const std::vector<std::string_view> fields = split(text, '\0');
    if (fields.size() < 2 || fields.size() > 1024) return false;
    process_->describe_device(values[0], fields);
  } else if (record.op == Op::kProblem && values.size() == 1) {
    const std::string_view kind = take_field(text);
    worker_->writer->put(trace::Problem{std::string(kind), values[0], std::string(text)});
  } else if (record.op == Op::kSyncClock && values.size() == 6) {
    worker_->clocks->synchronise(read_struct<wire::ForeignClock>(values), values[4], values[5]);
  } else if (record.op == Op::kSnapshot && values.size() == 1) {
    worker_->triggers->ask(text, values[0] != 0);
  } else {
    return false;
  }
  return true;
}

// The wait becomes a range of its own, so that it is not blamed on the one around it.
void StreamDecoder::waited(trace::Ticks since, trace::Ticks until) {
  if (!lane_.can_begin() || !need_lane()) return;
  trace::Writer& writer = *worker_->writer;
  const trace::Schema& schema =
      writer.schema({.role = Role::kBegin, .traits = kOverhead, .category = "weft"});
  worker_->lanes.add(writer.label(schema, "waiting for the collector"), std::min(since, until));
  worker_->lanes.end(until);
}

std::optional<trace::Label> StreamDecoder::label_in(uint16_t slot) const {
  if (slot >= slots_.size() || slots_[slot].schema == nullptr) return std::nullopt;
  return trace::Label{slots_[slot].label, slots_[slot].schema};
}

// Returns false for a stream that is no lane.
bool StreamDecoder::need_lane() {
  if (!has_track_ && !lane_name_.empty()) {
    lane_.lane.track = process_->add_lane(*thread_, lane_name_);
    lane_.lane.clock = worker_->clocks->id(wire::Clock::kProbe);
    has_track_ = true;
  }
  return has_track_;
}

void StreamDecoder::report(const char* kind) { worker_->writer->put(trace::Problem{kind, 1}); }

}  // namespace weft::collector
