#include "formats/perfetto/export.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "base/progress.hpp"
#include "formats/perfetto/slice_tracks.hpp"
#include "trace/launched_work.hpp"
#include "trace/problems.hpp"

namespace weft::formats::perfetto {
namespace {

using trace::TrackId;
using trace::TrackKind;

// Perfetto sorts what it reads, so tracks are written one after another, and only a block or two
// is in memory at a time. Only those that arrows may join are merged in order of time.
class Exporter {
 public:
  Exporter(const trace::Trace& trace, int fd)
      : trace_(trace),
        progress_("exporting", trace::stored_bytes(trace)),
        reader_(trace, trace::WithAttributes::kYes, &progress_),
        packets_(fd),
        events_(trace, packets_),
        tree_(trace, packets_, events_),
        reach_(flow_reach(trace)),
        flows_(trace) {}

  void run() {
    std::vector<trace::ProcessId> processes;
    for (const trace::Process& process : trace_.processes) processes.push_back(process.id);
    if (reach_ == FlowReach::kTrace) {
      write_processes(processes);
    } else {
      for (const trace::ProcessId& process : processes) write_processes({&process, 1});
    }
    write_problems();
    packets_.flush();
  }

 private:
  void write_processes(std::span<const trace::ProcessId> processes) {
    std::vector<TrackId> merged;
    std::vector<TrackId> apart;
    for (const trace::ProcessId process : processes) {
      std::ranges::copy(tracks_of(trace_, process, TrackKind::kLane), std::back_inserter(merged));
      for (const TrackId track : tracks_of(trace_, process, TrackKind::kSpans)) {
        const bool may_have_flows = reach_ != FlowReach::kNone && !trace_.tracks[track].device;
        (may_have_flows ? merged : apart).push_back(track);
      }
      if (trace::LaunchedWork work(trace_, process); work.any()) {
        work_.try_emplace(process, std::move(work));
      }
    }
    if (reach_ == FlowReach::kNone && work_.empty()) {
      for (const TrackId& lane : merged) write_in_order({&lane, 1});
    } else if (!merged.empty()) {
      write_in_order(merged);
    }
    // After the lanes, so that a launch comes before work that starts at the same instant.
    for (const TrackId& track : apart) write_in_order({&track, 1});
    work_.clear();
    flows_.clear();
  }

  void write_in_order(std::span<const TrackId> tracks) {
    SliceTracks slices(trace_, tree_, events_, tracks);
    trace::EventStream stream(reader_, tracks);
    while (const trace::Event* event = stream.next()) {
      const Uuid track = slices.track_for(*event);
      if (event->values().empty()) {
        events_.write_bare(track, *event);
      } else {
        write_with_attributes(track, *event);
      }
    }
    slices.end_spans_until(std::numeric_limits<trace::Nanos>::max());
  }

  void write_with_attributes(Uuid track, const trace::Event& event) {
    // One value that is not finite would spoil the scale of the whole plot.
    if (const auto value = counter_value(trace_, event); value && std::isfinite(*value)) {
      events_.write_counter(tree_.counter_track(event), event.time, *value);
      return;
    }
    arrows_.clear();
    if (event.role == Role::kBegin) {
      if (const auto call = link_of(event, ValueType::kLinkOut)) add_launch_arrows(event, *call);
    } else if (event.id != trace::SpanId{} && link_of(event, ValueType::kLinkIn)) {
      arrows_.passing.push_back(static_cast<uint64_t>(event.id));
    }
    if (reach_ != FlowReach::kNone) flows_.match(event, arrows_);
    events_.write(track, event, arrows_);
  }

  void add_launch_arrows(const trace::Event& event, uint64_t call) {
    const auto work = work_.find(trace_.tracks[event.track].process);
    if (work == work_.end()) return;
    for (const trace::Operation& operation : work->second.take(call)) {
      arrows_.passing.push_back(static_cast<uint64_t>(operation.id));
    }
  }

  void write_problems() {
    const std::vector<trace::Problem> problems = trace::problems_of(trace_);
    if (problems.empty() && flows_.forgotten() == 0) return;
    const Uuid track = tree_.add_track(Uuid{}, "problems", 0);
    const auto write = [&](const trace::Problem& problem, std::string_view sentence) {
      const std::vector<trace::Property> arguments = {
          {.name = "kind", .text = problem.kind},
          {.name = "count", .number = static_cast<int64_t>(problem.count)}};
      events_.write_metadata(track, 0, sentence, arguments);
    };
    for (const trace::Problem& problem : problems) write(problem, trace::describe(problem));
    if (flows_.forgotten() > 0) {
      write({"forgotten_flows", flows_.forgotten()},
            "Too many flows were waiting for their ends at once, so the oldest have no arrows.");
    }
  }

  [[nodiscard]] std::optional<uint64_t> link_of(const trace::Event& event, ValueType type) const {
    return trace::link_of(trace_, event.label, event.values(), type);
  }

  const trace::Trace& trace_;
  Progress progress_;
  trace::BlockReader reader_;
  PacketWriter packets_;
  EventWriter events_;
  TrackTree tree_;
  FlowReach reach_;
  FlowMatcher flows_;
  HashMap<trace::ProcessId, trace::LaunchedWork> work_;  // of the processes being written
  Arrows arrows_;
};

}  // namespace
}  // namespace weft::formats::perfetto

namespace weft::formats {

void export_perfetto(const trace::Trace& trace, int fd) { perfetto::Exporter(trace, fd).run(); }

}  // namespace weft::formats
