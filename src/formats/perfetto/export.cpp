#include "formats/perfetto/export.hpp"

#include <limits>
#include <vector>

#include "base/progress.hpp"
#include "formats/perfetto/slice_tracks.hpp"
#include "trace/launched_work.hpp"
#include "trace/problems.hpp"

namespace weft::formats::perfetto {
namespace {

// Perfetto sorts what it reads, so tracks are written one after another, and only a block or two
// is in memory at a time.
class Exporter {
 public:
  Exporter(const trace::Trace& trace, int fd)
      : trace_(trace),
        progress_("exporting", trace::stored_bytes(trace)),
        reader_(trace, trace::WithAttributes::kYes, &progress_),
        packets_(fd),
        events_(trace, packets_),
        tree_(trace, packets_, events_) {}

  void run() {
    for (const trace::Process& process : trace_.processes) write_process(process.id);
    write_problems();
    packets_.flush();
  }

 private:
  void write_process(trace::ProcessId process) {
    const std::vector<trace::TrackId> lanes = tracks_of(process, trace::TrackKind::kLane);
    trace::LaunchedWork work(trace_, process);
    if (!work.any()) {
      for (const trace::TrackId& lane : lanes) write_lanes({&lane, 1}, work);
    } else if (!lanes.empty()) {
      write_lanes(lanes, work);  // Together, since launches must be looked up in order of time.
    }
    // After the lanes, so that a launch comes before work that starts at the same instant.
    for (const trace::TrackId track : tracks_of(process, trace::TrackKind::kSpans)) {
      write_spans(track);
    }
  }

  [[nodiscard]] std::vector<trace::TrackId> tracks_of(trace::ProcessId process,
                                                      trace::TrackKind kind) const {
    std::vector<trace::TrackId> tracks = trace_.tracks_of_process[process];
    std::erase_if(tracks, [&](trace::TrackId track) {
      return trace_.tracks[track].kind != kind || trace_.blocks[track].empty();
    });
    return tracks;
  }

  void write_lanes(std::span<const trace::TrackId> lanes, trace::LaunchedWork& work) {
    HashMap<trace::TrackId, LaneTracks> tracks;
    for (const trace::TrackId lane : lanes) tracks.try_emplace(lane, tree_, trace_.tracks[lane]);
    auto lane = tracks.find(lanes.front());
    events_.start_run(lane->second.first());

    trace::EventStream stream(reader_, lanes);
    std::vector<trace::SpanId> launched;
    while (const trace::Event* event = stream.next()) {
      if (event->track != lane->first) lane = tracks.find(event->track);
      launched.clear();
      if (!event->values().empty() && event->role == Role::kBegin) {
        if (const auto call = link_of(*event, ValueType::kLinkOut)) {
          for (const trace::Operation& operation : work.take(*call)) {
            launched.push_back(operation.id);
          }
        }
      }
      events_.write(lane->second.track_for(*event), *event, launched);
    }
  }

  void write_spans(trace::TrackId track) {
    SpanTracks tracks(tree_, events_, trace_.tracks[track]);
    events_.start_run(tracks.first());
    trace::EventStream stream(reader_, {&track, 1});
    while (const trace::Event* event = stream.next()) {
      const size_t flows = link_of(*event, ValueType::kLinkIn) ? 1 : 0;
      events_.write(tracks.track_for(*event), *event, {&event->id, flows});
    }
    tracks.end_spans_until(std::numeric_limits<trace::Nanos>::max());
  }

  void write_problems() {
    const std::vector<trace::Problem> problems = trace::problems_of(trace_);
    if (problems.empty()) return;
    const Uuid track = tree_.add_track(Uuid{}, "problems", 0);
    for (const trace::Problem& problem : problems) {
      const std::vector<trace::Property> arguments = {
          {.name = "kind", .text = problem.kind},
          {.name = "count", .number = static_cast<int64_t>(problem.count)}};
      events_.write_metadata(track, 0, trace::describe(problem), arguments);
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
};

}  // namespace
}  // namespace weft::formats::perfetto

namespace weft::formats {

void export_perfetto(const trace::Trace& trace, int fd) { perfetto::Exporter(trace, fd).run(); }

}  // namespace weft::formats
