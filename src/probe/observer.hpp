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
  bool is_on_named_track = false;  // Any other span is a runtime's work.
  std::string_view track = {};
};

// Each is called on the event's own thread, with no stream held, and possibly in a signal handler.
struct Observer {
  // Unless this returns null, end() is called once with what it returned. `how` is null for a range
  // whose end never came, and its label is null for a plain end.
  void* (*begin)(const Seen& event);
  void (*end)(void* range, const Seen* how);
  void (*mark)(const Seen& event);  // Counter values too.
  void (*start)(uint64_t id, const Seen& event);
  void (*stop)(uint64_t id, const Seen& how);
  // One that is not recorded has no event, and still takes a stop.
  void (*start_named)(std::string_view name, const Seen* event);
  void (*stop_named)(std::string_view name);
  void (*span)(const Seen& event, const wire::SpanPlace& place);
  void (*work_delivered)(uint64_t time);
  void (*device)(uint32_t number, std::string_view name, std::string_view uuid,
                 std::span<const Constant> properties);
  // Before an _exit or an exec, and after the last chance. Returns true if that has ended the
  // tools.
  bool (*finish)();
};

// Loads the plug-in that loads the tools, if the settings name any. Call it once, before main().
void load_tools();

// For a process whose settings name tools. The observer must last as long as the process.
WEFT_EXPORT void observe(const Observer& observer);

extern std::atomic<const Observer*> the_observer __attribute__((visibility("hidden")));

}  // namespace weft::probe
