#include "analysis/device_use.hpp"

#include <set>

#include "analysis/pauses.hpp"
#include "base/parallel.hpp"
#include "trace/event_stream.hpp"

namespace weft::analysis {
namespace {

using trace::Nanos;

// The length of a union of intervals that come in order of their starts.
struct Union {
  Nanos length = 0;
  Nanos end = -trace::kTimeLimit;

  void add(const trace::Event& span) {
    if (span.end <= end) return;
    length += span.end - std::max(span.time, end);
    end = span.end;
  }
};

std::vector<trace::ProcessId> owners_of(const trace::Trace& trace,
                                        std::span<const trace::TrackId> tracks) {
  std::set<trace::ProcessId> owners;
  for (const trace::TrackId track : tracks) owners.insert(trace.tracks[track].process);
  return {owners.begin(), owners.end()};
}

void measure(const trace::Trace& trace, std::span<const trace::TrackId> tracks, Progress& progress,
             DeviceUse& use) {
  trace::BlockReader reader(trace, trace::WithAttributes::kNo, &progress);
  trace::EventStream events(reader, tracks);
  Union busy;
  Union copying;
  Union communicating;
  PauseSweep clock(trace, owners_of(trace, tracks));
  Nanos idle = 0;
  while (const trace::Event* event = events.next()) {
    if (event->role != Role::kSpan) continue;
    if (use.operations++ > 0 && event->time > busy.end) {
      const Nanos idle_since = clock.without_pauses(busy.end);
      idle += clock.without_pauses(event->time) - idle_since;
    }
    const Traits traits = trace.schema(event->label).traits;
    busy.add(*event);
    if ((traits & kTransfer) != 0) copying.add(*event);
    if ((traits & kCommunication) != 0) communicating.add(*event);
  }
  use.span = busy.length + idle;
  use.busy = busy.length;
  use.copying = copying.length;
  use.communicating = communicating.length;
}

}  // namespace

std::vector<DeviceUse> compute_device_use(const trace::Trace& trace, size_t workers) {
  std::vector<DeviceUse> uses;
  for (const trace::Device& device : trace.devices) uses.push_back({&device});
  std::vector<std::vector<trace::TrackId>> tracks(uses.size());
  uint64_t bytes = 0;
  for (const trace::Track& track : trace.tracks) {
    if (!track.device) continue;
    tracks[index_of(*track.device)].push_back(track.id);
    bytes += trace::stored_bytes(trace, {&track.id, 1});
  }
  Progress progress("reading device work", bytes);
  parallel_for(uses.size(), workers, [&](size_t device, size_t /*worker*/) {
    measure(trace, tracks[device], progress, uses[device]);
  });
  std::erase_if(uses, [](const DeviceUse& use) { return use.operations == 0; });
  return uses;
}

Table device_use_table(const std::vector<DeviceUse>& devices) {
  const auto of = [&devices](auto get) {
    return [&devices, get](size_t row) -> Cell { return std::invoke(get, devices[row]); };
  };
  using enum Need;
  using enum Unit;
  return {.columns =
              {
                  {"device", "device", kPlain, kAlways,
                   of([](const DeviceUse& use) { return int64_t{use.device->number}; })},
                  {"name", "name", kPlain, kAlways,
                   of([](const DeviceUse& use) { return Name{use.device->name}; })},
                  {"operations", "operations", kCount, kMedium,
                   of([](const DeviceUse& use) { return static_cast<int64_t>(use.operations); })},
                  {"span_ns", "span", kNanos, kHigh, of(&DeviceUse::span)},
                  {"busy_ns", "busy", kNanos, kAlways, of(&DeviceUse::busy)},
                  {"busy_percent", "share", kPercent, kAlways, of([](const DeviceUse& use) {
                     return 100 * static_cast<double>(use.busy) /
                            static_cast<double>(std::max<Nanos>(use.span, 1));
                   })},
                  {"idle_ns", "idle", kNanos, kHigh,
                   of([](const DeviceUse& use) { return use.span - use.busy; })},
                  {"copying_ns", "copying", kNanos, kMedium, of(&DeviceUse::copying), true},
                  {"communicating_ns", "communicating", kNanos, kHigh,
                   of(&DeviceUse::communicating), true},
              },
          .rows = devices.size()};
}

}  // namespace weft::analysis
