#include "formats/perfetto/event_writer.hpp"

#include <bit>

#include "base/text.hpp"

namespace weft::formats::perfetto {
namespace {

// Past either of these a run starts afresh, so that memory stays flat however many names there are.
constexpr size_t kMaxLabels = 1U << 14;
constexpr size_t kMaxLabelBytes = 4U << 20;

EventType type_of(Role role) {
  if (role == Role::kMark) return EventType::kInstant;
  return role == Role::kEnd || role == Role::kAbandon ? EventType::kSliceEnd
                                                      : EventType::kSliceBegin;
}

void add_type(ProtoBuffer& out, EventType type) {
  out.add_number(track_event::kType, static_cast<uint64_t>(type));
}

template <class AddValue>
void add_argument(ProtoBuffer& out, uint64_t name_iid, const AddValue& add_value) {
  out.add_message(track_event::kAnnotations, [&] {
    out.add_number(annotation::kNameIid, name_iid);
    add_value();
  });
}

void add_value(ProtoBuffer& out, ValueType type, uint64_t value, const trace::Batch& batch) {
  switch (type) {
    case ValueType::kUnsigned:
    case ValueType::kBytes:
    case ValueType::kLinkOut:
    case ValueType::kLinkIn:
    case ValueType::kFlowOut:
    case ValueType::kFlowIn:
    case ValueType::kGlobalFlowOut:
    case ValueType::kGlobalFlowIn:
      return out.add_number(annotation::kUnsigned, value);
    case ValueType::kSigned:
      return out.add_number(annotation::kSigned, value);
    case ValueType::kReal:
      return out.add_fixed64(annotation::kDouble, value);
    case ValueType::kAddress:
      return out.add_number(annotation::kPointer, value);
    case ValueType::kText:
      return out.add_bytes(annotation::kString, as_utf8(batch.text_of(value)));
  }
}

}  // namespace

EventWriter::EventWriter(const trace::Trace& trace, PacketWriter& packets)
    : trace_(trace), packets_(packets) {
  start_run(Uuid{});
}

void EventWriter::start_run(Uuid usual_track) {
  usual_track_ = usual_track;
  packets_.restart(usual_track);
  for (Interner* strings : {&categories_, &names_, &argument_names_, &argument_texts_}) {
    strings->clear();
  }
  labels_.clear();
  label_fields_.clear();
  arguments_.clear();
}

template <class Fill>
void EventWriter::write_packet(Uuid track, trace::Nanos time, const Fill& fill) {
  packets_.write(time, [&](ProtoBuffer& out) {
    out.add_message(packet::kTrackEvent, [&] {
      if (track != usual_track_) {
        out.add_number(track_event::kTrackUuid, static_cast<uint64_t>(track));
      }
      fill(out);
    });
    if (unsent_strings_.size() > 0) {
      out.add_bytes(packet::kInternedData, unsent_strings_.view());
      unsent_strings_.clear();
    }
  });
}

// Flattened, as most of the encoding folds away once the field numbers are known.
[[gnu::flatten]] void EventWriter::write(Uuid track, const trace::Event& event,
                                         const Arrows& arrows) {
  const Encoded label = encoded(event.label);
  write_packet(track, event.time, [&](ProtoBuffer& out) {
    out.add_encoded(label_fields_, label.fields_at, label.field_bytes);
    const Argument* argument = arguments_.data() + label.keys_at;
    for (const uint64_t value : event.values()) {
      add_argument(out, argument->name_iid,
                   [&] { add_value(out, argument->type, value, *event.batch); });
      ++argument;
    }
    for (const uint64_t id : arrows.passing) out.add_fixed64(track_event::kFlowIds, id);
    for (const uint64_t id : arrows.ending) out.add_fixed64(track_event::kTerminatingFlowIds, id);
  });
}

[[gnu::flatten]] void EventWriter::write_bare(Uuid track, const trace::Event& event) {
  const Encoded label = encoded(event.label);
  write_packet(track, event.time, [&](ProtoBuffer& out) {
    out.add_encoded(label_fields_, label.fields_at, label.field_bytes);
  });
}

[[gnu::flatten]] void EventWriter::write_span_end(Uuid track, trace::Nanos time) {
  write_packet(track, time, [](ProtoBuffer& out) { add_type(out, EventType::kSliceEnd); });
}

[[gnu::flatten]] void EventWriter::write_counter(Uuid track, trace::Nanos time, double value) {
  write_packet(track, time, [&](ProtoBuffer& out) {
    add_type(out, EventType::kCounter);
    out.add_fixed64(track_event::kDoubleCounterValue, std::bit_cast<uint64_t>(value));
  });
}

void EventWriter::write_metadata(Uuid track, trace::Nanos time, std::string_view name,
                                 std::span<const trace::Property> arguments) {
  write_packet(track, time, [&](ProtoBuffer& out) {
    add_type(out, EventType::kInstant);
    add_title(out, name, "metadata");
    add_properties(out, arguments);
  });
  start_run(usual_track_);  // The interners must not keep the caller's strings.
}

EventWriter::Encoded EventWriter::encoded(trace::LabelId label) {
  const auto found = labels_.find(label);
  return found != labels_.end() ? found->second : encode(label);
}

[[gnu::noinline]] EventWriter::Encoded EventWriter::encode(trace::LabelId label) {
  const size_t bytes = label_fields_.size() + (arguments_.size() * sizeof(Argument));
  if (labels_.size() >= kMaxLabels || bytes >= kMaxLabelBytes) start_run(usual_track_);

  const trace::Schema& schema = trace_.schema(label);
  const EventType type = type_of(schema.role);
  ProtoBuffer& out = label_fields_;
  const size_t start = out.size();
  add_type(out, type);
  // An end with a name or a category would close only a slice that has the same.
  if (type != EventType::kSliceEnd) add_title(out, trace_.name(label), schema.category);
  add_properties(out, schema.constants);
  if ((schema.traits & kCommunication) != 0) add_flag(out, "communication");
  if (schema.role == Role::kAbandon || schema.role == Role::kUnfinishedSpan) {
    add_flag(out, "unfinished");
  }

  const Encoded result{static_cast<uint32_t>(start), static_cast<uint32_t>(out.size() - start),
                       static_cast<uint32_t>(arguments_.size())};
  for (const trace::KeyId id : schema.keys) {
    const trace::Key& key = trace_.keys[id];
    arguments_.push_back({argument_names_.iid_of(key.name), key.type});
  }
  return labels_[label] = result;
}

void EventWriter::add_title(ProtoBuffer& out, std::string_view name, std::string_view category) {
  out.add_number(track_event::kNameIid, names_.iid_of(name));
  if (!category.empty()) out.add_number(track_event::kCategoryIids, categories_.iid_of(category));
}

void EventWriter::add_properties(ProtoBuffer& out, std::span<const trace::Property> properties) {
  for (const trace::Property& property : properties) {
    add_argument(out, argument_names_.iid_of(property.name), [&] {
      if (property.number) {
        out.add_number(annotation::kSigned, *property.number);
      } else {
        out.add_number(annotation::kStringIid, argument_texts_.iid_of(property.text));
      }
    });
  }
}

void EventWriter::add_flag(ProtoBuffer& out, std::string_view name) {
  add_argument(out, argument_names_.iid_of(name), [&] { out.add_number(annotation::kBool, 1); });
}

}  // namespace weft::formats::perfetto
