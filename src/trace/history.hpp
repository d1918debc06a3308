// What a flight recording remembers of the segments that it has deleted: their statistics, and
// where the folds that made those stood, so that they can go on through the segments that are kept.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trace/model.hpp"

namespace weft::trace {

// A set of durations. `first` is in neither of the lists, of which one is empty.
struct StoredDurations {
  uint64_t count = 0;
  Nanos total = 0;
  Nanos min = 0;
  Nanos max = 0;
  Nanos first = 0;
  uint64_t squares = 0;  // The bits of a double: the sum of squared differences from `first`.
  std::vector<uint64_t> values;
  std::vector<uint64_t> buckets;  // Pairs: the step to a bucket that isn't empty, and its count.
};

struct NameTotals {
  std::string category;
  std::string name;
  Traits traits = 0;
  bool is_mark = false;
  StoredDurations durations;
  Nanos self = 0;
  Nanos launched = 0;
  uint64_t unfinished = 0;
  uint64_t failed = 0;
  bool on_device = false;
};

// What a range that is still open has gathered.
struct FoldedRange {
  Nanos self = 0;
  Nanos launched = 0;
};

// The totals take in a lane's rows before this row of the block with this sequence.
struct FoldedLane {
  TrackId track{};
  uint32_t sequence = 0;
  uint32_t row = 0;
  Nanos counted_to = 0;  // Self times are of the time before this.
  std::vector<FoldedRange> open;
};

// A call that more device work may yet turn up for.
struct OpenLaunch {
  ProcessId process{};
  std::optional<ThreadId> thread;  // Absent once it has ended.
  uint64_t call = 0;
  LabelId label{};
  Nanos time = 0;
  bool awaits_work = false;
  std::optional<LabelId> unfinished_work;
  bool has_ended = false;
  bool succeeded = false;
  std::optional<LabelId> range;  // The innermost one that it returned into.
  std::vector<LabelId> around;   // The ranges that it was made in and that have finished.
};

struct StuckTotals {
  LabelId work{};
  std::optional<LabelId> range;
  uint64_t count = 0;
  Nanos age = 0;
};

struct LaunchTotals {
  uint64_t operations = 0;
  uint64_t linked = 0;
  uint64_t started_before_launch = 0;
  Nanos most_early = 0;
  std::vector<StuckTotals> stuck;
};

// A union of intervals. Its newest are listed, since work that is still to come may overlap them.
struct BusyTime {
  Nanos settled = 0;           // The length of those that are not listed.
  Nanos start = 0;             // Of the list.
  std::vector<Nanos> lengths;  // In turns: the gap before an interval, and its length.
};

struct DeviceTotals {
  DeviceId device{};
  uint64_t operations = 0;
  Nanos first = 0;
  Nanos last = 0;
  BusyTime busy;
  BusyTime copying;
  BusyTime communicating;
  Nanos paused = 0;        // While it was idle, between the first and the last,
  Nanos paused_after = 0;  // and since.
};

struct PauseTotals {
  Nanos time = 0;
  uint64_t stretches = 0;  // Of recording, that they ended.
};

struct StoredMetric {
  std::string key;
  uint64_t ranges = 0;
  int64_t number = 0;
  uint64_t weighted = 0;  // These two are the bits of doubles.
  uint64_t weight = 0;
};

// What was measured for the ranges of one name.
struct MeasuredTotals {
  LabelId label{};
  int64_t count = 0;
  Nanos total = 0;
  std::vector<StoredMetric> metrics;
  std::vector<uint64_t> cores;
};

struct History {
  uint32_t first_segment = 0;  // The oldest that is kept.
  Nanos horizon = 0;           // No event after this has been deleted.

  // Counts of what is in no segment any more.
  uint64_t events = 0;
  uint64_t unfinished = 0;
  uint64_t processes = 0;
  uint64_t threads = 0;

  // A label in here is an index into `names`. In an opened trace it is the trace's own.
  std::vector<NameTotals> names;
  std::vector<FoldedLane> lanes;
  std::vector<OpenLaunch> open_launches;
  LaunchTotals launches;
  std::vector<DeviceTotals> devices;
  PauseTotals pauses;
  std::vector<MeasuredTotals> measured;

  void for_each_time(auto visit) {
    visit(horizon);
    for (FoldedLane& lane : lanes) visit(lane.counted_to);
    for (OpenLaunch& launch : open_launches) visit(launch.time);
    for (DeviceTotals& use : devices) {
      for (Nanos* time :
           {&use.first, &use.last, &use.busy.start, &use.copying.start, &use.communicating.start}) {
        visit(*time);
      }
    }
  }

  void for_each_label(auto visit) {
    for (OpenLaunch& launch : open_launches) {
      visit(launch.label);
      if (launch.unfinished_work) visit(*launch.unfinished_work);
      if (launch.range) visit(*launch.range);
      for (LabelId& label : launch.around) visit(label);
    }
    for (MeasuredTotals& ranges : measured) visit(ranges.label);
    for (StuckTotals& stuck : launches.stuck) {
      visit(stuck.work);
      if (stuck.range) visit(*stuck.range);
    }
  }

  // `translate` changes the id of a track, process, thread or device, or returns false. What refers
  // to one that it doesn't know is dropped.
  void translate_places(auto translate) {
    const auto translate_all = [&](auto& records, auto member) {
      for (auto& record : std::exchange(records, {})) {
        if (translate(record.*member)) records.push_back(std::move(record));
      }
    };
    translate_all(lanes, &FoldedLane::track);
    translate_all(open_launches, &OpenLaunch::process);
    translate_all(devices, &DeviceTotals::device);
    for (OpenLaunch& launch : open_launches) {
      if (launch.thread && !translate(*launch.thread)) launch.thread.reset();
    }
  }
};

}  // namespace weft::trace
