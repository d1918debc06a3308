#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/perfetto/arrows.hpp"
#include "formats/perfetto/interner.hpp"
#include "formats/perfetto/packet_writer.hpp"
#include "trace/event_stream.hpp"

namespace weft::formats::perfetto {

// Writes track events, with their names, categories and arguments.
class EventWriter {
 public:
  EventWriter(const trace::Trace& trace, PacketWriter& packets);
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;

  // Starts a run of events in order of time. Those on `usual_track` take the fewest bytes.
  void start_run(Uuid usual_track);

  // A row of a lane, a mark or the start of a span.
  void write(Uuid track, const trace::Event& event, const Arrows& arrows);
  // The same for one with no values, which most are.
  void write_bare(Uuid track, const trace::Event& event);
  void write_span_end(Uuid track, trace::Nanos time);
  void write_counter(Uuid track, trace::Nanos time, double value);

  // An instant that describes the trace and is none of its events.
  void write_metadata(Uuid track, trace::Nanos time, std::string_view name,
                      std::span<const trace::Property> arguments);

 private:
  // What all events of one label have in common.
  struct Encoded {
    uint32_t fields_at;  // in label_fields_
    uint32_t field_bytes;
    uint32_t keys_at;  // in arguments_
  };
  struct Argument {
    uint64_t name_iid;
    ValueType type;
  };

  Encoded encoded(trace::LabelId label);
  Encoded encode(trace::LabelId label);
  void add_title(ProtoBuffer& out, std::string_view name, std::string_view category);
  void add_properties(ProtoBuffer& out, std::span<const trace::Property> properties);
  void add_flag(ProtoBuffer& out, std::string_view name);
  template <class Fill>
  void write_packet(Uuid track, trace::Nanos time, const Fill& fill);

  const trace::Trace& trace_;
  PacketWriter& packets_;
  Uuid usual_track_{};

  ProtoBuffer unsent_strings_;
  Interner categories_{interned_data::kCategories, unsent_strings_};
  Interner names_{interned_data::kEventNames, unsent_strings_};
  Interner argument_names_{interned_data::kAnnotationNames, unsent_strings_};
  Interner argument_texts_{interned_data::kAnnotationStrings, unsent_strings_};

  HashMap<trace::LabelId, Encoded> labels_;
  ProtoBuffer label_fields_;
  std::vector<Argument> arguments_;
};

}  // namespace weft::formats::perfetto
