#include "analysis/device_use.hpp"

#include <set>

#include "analysis/distribution.hpp"
#include "analysis/pauses.hpp"
#include "analysis/time_union.hpp"
#include "base/parallel.hpp"
#include "trace/event_stream.hpp"

namespace weft::analysis {
namespace {

using trace::Nanos;

std::vector<trace::ProcessId> owners_of(const trace::Trace& trace,
                                        std::span<const trace::TrackId> tracks) {
  std::set<trace::ProcessId> owners;
  for (const trace::TrackId track : tracks) owners.insert(trace.tracks[track].process);
  return {owners.begin(), owners.end()};
}

// Starts from what the trace's histories have for the device.
class DeviceFold {
 public:
  DeviceFold(const trace::Trace& trace, trace::DeviceId device, std::optional<Nanos> lists_from)
      : totals_{device, 0, trace::kTimeLimit, -trace::kTimeLimit},
        busy_(lists_from),
        copying_(lists_from),
        communicating_(lists_from) {
    for (const trace::Run& run : trace.runs) {
      for (const trace::DeviceTotals& stored : run.history.devices) {
        if (stored.device != device) continue;
        count(stored.operations, stored.first, stored.last);
        totals_.paused = std::max(totals_.paused, stored.paused);
        totals_.paused_after = std::max(totals_.paused_after, stored.paused_after);
        busy_.resume(stored.busy);
        copying_.resume(stored.copying);
        communicating_.resume(stored.communicating);
      }
    }
  }

  void read(const trace::Trace& trace, std::span<const trace::TrackId> tracks,
            const trace::Edge* edge, Progress* progress) {
    trace::BlockReader reader(trace, trace::WithAttributes::kNo, progress);
    trace::EventStream events(reader, tracks);
    PauseSweep pauses(trace, owners_of(trace, tracks), edge);
    const auto paused_between = [&](Nanos from, Nanos to) {
      const Nanos before = from - pauses.without_pauses(from);
      return to - pauses.without_pauses(to) - before;
    };
    while (const trace::Event* event = events.next()) {
      if (event->role != Role::kSpan || (edge != nullptr && edge->keeps(trace, event->file)))
        continue;
      add_to(totals_.paused, std::exchange(totals_.paused_after, 0));
      if (totals_.operations > 0 && event->time > totals_.last) {
        add_to(totals_.paused, paused_between(totals_.last, event->time));
      }
      count(1, event->time, event->end);
      const Traits traits = trace.schema(event->label).traits;
      busy_.add(event->time, event->end);
      if ((traits & kTransfer) != 0) copying_.add(event->time, event->end);
      if ((traits & kCommunication) != 0) communicating_.add(event->time, event->end);
    }
    if (edge != nullptr)
      add_to(totals_.paused_after, paused_between(totals_.last, trace::kTimeLimit));
  }

  DeviceUse use_of(const trace::Device& device) {
    const Nanos whole = std::max<Nanos>(totals_.last - totals_.first, 0);
    // Where recordings share a device, their histories can't tell how their work overlapped.
    const auto length = [=](TimeUnion& time) { return std::clamp<Nanos>(time.length(), 0, whole); };
    const Nanos busy = length(busy_);
    const Nanos span = whole - std::clamp<Nanos>(totals_.paused, 0, whole - busy);
    return {&device, totals_.operations, span, busy, length(copying_), length(communicating_)};
  }

  trace::DeviceTotals store() {
    totals_.busy = busy_.store();
    totals_.copying = copying_.store();
    totals_.communicating = communicating_.store();
    return totals_;
  }

 private:
  void count(uint64_t operations, Nanos first, Nanos last) {
    totals_.operations += operations;
    totals_.first = std::min(totals_.first, first);
    totals_.last = std::max(totals_.last, last);
  }

  trace::DeviceTotals totals_;
  TimeUnion busy_;
  TimeUnion copying_;
  TimeUnion communicating_;
};

IdVector<trace::DeviceId, std::vector<trace::TrackId>> tracks_by_device(const trace::Trace& trace) {
  IdVector<trace::DeviceId, std::vector<trace::TrackId>> tracks(trace.devices.size());
  for (const trace::Track& track : trace.tracks) {
    if (track.device) tracks[*track.device].push_back(track.id);
  }
  return tracks;
}

}  // namespace

std::vector<DeviceUse> compute_device_use(const trace::Trace& trace, size_t workers) {
  const auto tracks = tracks_by_device(trace);
  uint64_t bytes = 0;
  for (const std::vector<trace::TrackId>& own : tracks) bytes += trace::stored_bytes(trace, own);
  Progress progress("reading device work", bytes);
  std::vector<DeviceUse> uses(trace.devices.size());
  parallel_for(uses.size(), workers, [&](size_t index, size_t /*worker*/) {
    const auto device = static_cast<trace::DeviceId>(index);
    DeviceFold fold(trace, device, std::nullopt);
    fold.read(trace, tracks[device], nullptr, &progress);
    uses[index] = fold.use_of(trace.devices[device]);
  });
  std::erase_if(uses, [](const DeviceUse& use) { return use.operations == 0; });
  return uses;
}

std::vector<trace::DeviceTotals> fold_device_use(const trace::Trace& trace, const trace::Edge& edge,
                                                 Nanos oldest_open_launch) {
  const auto tracks = tracks_by_device(trace);
  std::vector<trace::DeviceTotals> totals;
  for (const trace::Device& device : trace.devices) {
    Nanos earliest_to_come = oldest_open_launch;
    for (const trace::TrackId track : tracks[device.id]) {
      for (const trace::Block& block : trace.blocks[track]) {
        if (edge.keeps(trace, block.file))
          earliest_to_come = std::min(earliest_to_come, block.first);
      }
    }
    DeviceFold fold(trace, device.id, earliest_to_come);
    fold.read(trace, tracks[device.id], &edge, nullptr);
    if (totals.emplace_back(fold.store()).operations == 0) totals.pop_back();
  }
  return totals;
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
