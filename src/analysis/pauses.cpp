#include "analysis/pauses.hpp"

#include <algorithm>

namespace weft::analysis {
namespace {

using trace::Nanos;

// The program can give that name to a track too, so it takes the spans' trait to be sure.
bool may_hold_pauses(const trace::Track& track) {
  return track.kind == trace::TrackKind::kSpans && !track.thread && !track.device &&
         track.name == "recording";
}

std::vector<trace::TrackId> pause_tracks(const trace::Trace& trace,
                                         std::span<const trace::ProcessId> processes) {
  std::vector<trace::TrackId> tracks;
  for (const trace::ProcessId process : processes) {
    for (const trace::TrackId track : trace.tracks_of_process[process]) {
      if (may_hold_pauses(trace.tracks[track])) tracks.push_back(track);
    }
  }
  return tracks;
}

// One with nothing on any track, such as the shell around a program that pauses itself, has no say.
std::vector<trace::ProcessId> active_processes(const trace::Trace& trace) {
  std::vector<trace::ProcessId> processes;
  for (const trace::Process& process : trace.processes) {
    const auto is_used = [&](trace::TrackId track) { return !trace.blocks[track].empty(); };
    if (std::ranges::any_of(trace.tracks_of_process[process.id], is_used)) {
      processes.push_back(process.id);
    }
  }
  return processes;
}

// Ranks are paused together, so their pauses don't add up.
trace::PauseTotals deleted_pauses(const trace::Trace& trace) {
  trace::PauseTotals most;
  for (const trace::Run& run : trace.runs) {
    if (run.history.pauses.time > most.time) most = run.history.pauses;
  }
  most.time = std::min(most.time, trace::kTimeLimit);
  return most;
}

}  // namespace

PauseSweep::PauseSweep(const trace::Trace& trace, std::span<const trace::ProcessId> processes,
                       const trace::Edge* edge)
    : trace_(trace),
      eviction_edge_(edge),
      reader_(trace, trace::WithAttributes::kNo),
      pauses_(reader_, pause_tracks(trace, processes)),
      next_pause_(pauses_.next()) {
  for (const trace::ProcessId process : processes) {
    const Nanos start = trace.processes[process].start;
    edges_.push({.time = start, .alive = 1});
    edges_.push({.time = std::max(start, trace.end_of(process)), .alive = -1});
  }
}

Nanos PauseSweep::without_pauses(Nanos time) {
  while (true) {
    read_pauses_until(time);
    if (edges_.empty() || edges_.top().time > time) break;
    const Edge edge = edges_.top();
    edges_.pop();
    move_to(edge.time);
    alive_ += edge.alive;
    paused_ += edge.paused;
  }
  move_to(time);
  return time - time_paused_;
}

// No further than the next edge, so that it holds only the pauses that are under way.
void PauseSweep::read_pauses_until(Nanos time) {
  for (; next_pause_ != nullptr; next_pause_ = pauses_.next()) {
    if (next_pause_->time > (edges_.empty() ? time : std::min(time, edges_.top().time))) return;
    if ((trace_.schema(next_pause_->label).traits & kPaused) == 0) continue;
    if (eviction_edge_ != nullptr && eviction_edge_->keeps(trace_, next_pause_->file)) continue;
    // Outside its process's life, it would cancel out another process that is recording.
    const trace::ProcessId process = trace_.tracks[next_pause_->track].process;
    const Nanos start = std::max(next_pause_->time, trace_.processes[process].start);
    const Nanos end = std::min(next_pause_->end, trace_.end_of(process));
    if (start >= end) continue;
    edges_.push({.time = start, .paused = 1});
    edges_.push({.time = end, .paused = -1});
  }
}

void PauseSweep::move_to(Nanos time) {
  if (time <= now_) return;
  if (alive_ > paused_) {
    recorded_ += time - now_;
    if (!std::exchange(is_in_stretch_, true)) ++stretches_;
  } else if (paused_ > 0) {
    time_paused_ += time - now_;
    is_in_stretch_ = false;
  }
  now_ = time;
}

RecordedTime compute_recorded_time(const trace::Trace& trace) {
  PauseSweep sweep(trace, active_processes(trace));
  const Nanos paused = trace::kTimeLimit - sweep.without_pauses(trace::kTimeLimit);
  if (std::ranges::none_of(trace.runs,
                           [](const auto& run) { return run.history.first_segment > 0; })) {
    return {paused > 0, sweep.recorded(), sweep.stretches()};
  }
  // The processes of deleted segments are forgotten, so it goes by the length of the run.
  const trace::PauseTotals deleted = deleted_pauses(trace);
  return {paused + deleted.time > 0, std::max<Nanos>(trace.duration - paused - deleted.time, 0),
          sweep.stretches() + deleted.stretches};
}

trace::PauseTotals fold_pauses(const trace::Trace& trace, const trace::Edge& edge) {
  PauseSweep sweep(trace, active_processes(trace), &edge);
  trace::PauseTotals totals = deleted_pauses(trace);
  totals.time += trace::kTimeLimit - sweep.without_pauses(trace::kTimeLimit);
  totals.stretches += sweep.stretches() - (sweep.is_in_stretch() ? 1 : 0);
  return totals;
}

}  // namespace weft::analysis
