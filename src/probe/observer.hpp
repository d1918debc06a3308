// How tools get to see the events that the probe records. Without an observer none of this is on
// any event's way.
#pragma once

#include "probe/probe.hpp"

namespace weft::probe {

// Valid for the length of the call, though the label's schema lasts as long as the process.
struct Seen {
  const Label* label;
  std::string_view name;
  Values values;
  Arguments arguments;
};

// Each is called on the event's own thread, with no stream held, and possibly in a signal handler.
struct Observer {
  // Unless this returns null, end() is called once with what it returned. `how` is null for a range
  // whose end never came, and its label is null for a plain end.
  void* (*begin)(const Seen& event);
  void (*end)(void* range, const Seen* how);
  void (*mark)(const Seen& event);  // Counter values too.
  void (*start)(uint64_t id, const Seen& event);
  void (*stop)(uint64_t id);
  void (*span)(const Seen& event, const wire::SpanPlace& place);
  void (*work_delivered)(uint64_t time);
  void (*device)(uint32_t number, std::string_view name, std::string_view uuid,
                 std::span<const Constant> properties);
};

// For a process whose settings name tools. The observer must last as long as the process.
WEFT_EXPORT void observe(const Observer& observer);

extern std::atomic<const Observer*> the_observer __attribute__((visibility("hidden")));

}  // namespace weft::probe
