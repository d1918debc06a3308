// Turns an event into records: its label's definition if the stream lacks it, its arguments, and
// the event itself.
#pragma once

#include "probe/observer.hpp"
#include "probe/thread_state.hpp"

namespace weft::probe {

uint64_t new_label_id();

struct Event {
  const Label* label;
  // Stands for the label's schema with this name. If it is 0, the name goes with each record.
  uint64_t named_label_id;
  std::string_view name;
  Values values;
  Arguments arguments;

  [[nodiscard]] Seen seen() const { return {label, name, values, arguments}; }
};

[[gnu::cold]] uint64_t assign_id(const Label& label);

[[gnu::always_inline]] inline uint64_t id_of(const Label& label) {
  const uint64_t id = label.id.load(std::memory_order_relaxed);
  return id != 0 ? id : assign_id(label);
}

// The event that a label names by itself.
[[gnu::always_inline]] inline Event event_of(const Label& label, Values values) {
  return {&label, id_of(label), label.name, values};
}

[[gnu::cold]] bool define(const Writing& writing, uint64_t label_id, const Schema& schema,
                          std::string_view name);
bool write_arguments(Stream& stream, Arguments arguments);

// Writes all that must come before the event's own record. These return false if any was dropped.
[[gnu::always_inline]] inline bool prepare(const Writing& writing, uint64_t label_id,
                                           const Schema& schema, std::string_view label_name,
                                           Arguments arguments) {
  ThreadState& thread = writing.thread();
  return (thread.has_defined(label_id, thread.index_of(writing.stream())) ||
          define(writing, label_id, schema, label_name)) &&
         (arguments.empty() || write_arguments(writing.stream(), arguments));
}

// The event's name goes with the record.
[[gnu::always_inline]] inline bool write_as(wire::Op op, const Writing& writing,
                                            const Event& event) {
  const Label& label = *event.label;
  const uint64_t id = id_of(label);
  return prepare(writing, id, label.schema, label.name, event.arguments) &&
         writing->write({op, slot_of(id), event.values, event.name});
}

// For a begin, an end or a mark.
[[gnu::always_inline]] inline bool write_on_lane(const Writing& writing, const Event& event) {
  const uint64_t id = event.named_label_id;
  if (id == 0 || !event.arguments.empty()) return write_as(wire::Op::kNamedEvent, writing, event);
  return prepare(writing, id, event.label->schema, event.name, {}) &&
         writing->write({wire::Op::kEvent, slot_of(id), event.values});
}

}  // namespace weft::probe
