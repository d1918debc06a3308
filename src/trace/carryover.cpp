#include "trace/carryover.hpp"

#include <algorithm>

namespace weft::trace {
namespace {

// For records that arrive late. Of older anchors, a few are kept for each doubling of their age.
constexpr size_t kNewestAnchors = 16;

void for_each_open(const Carryover& live, auto visit) {
  for (const auto& [track, lane] : live.open_lanes) {
    for (const OpenRange& range : lane.open) visit(lane.clock, range);
  }
  for (const auto& [track, list] : live.open_spans) {
    for (const OpenRange& span : list.spans) visit(list.clock, span);
  }
}

void forget_ended_places(Carryover& live) {
  std::erase_if(live.processes, [](const auto& entry) { return entry.second.end.has_value(); });
  std::set<ThreadId> with_tracks;
  std::erase_if(live.tracks, [&](const auto& entry) {
    const auto& [id, track] = entry;
    // Ranges that a lane leaves open last until their process ends.
    if (live.processes.contains(track.process) &&
        (!live.retired_tracks.contains(id) || live.open_lanes.contains(id))) {
      if (track.thread) with_tracks.insert(*track.thread);
      return false;
    }
    live.open_lanes.erase(id);
    live.open_spans.erase(id);
    return true;
  });
  std::erase_if(live.threads, [&](const auto& entry) {
    const auto& [id, thread] = entry;
    return !live.processes.contains(thread.process) ||
           (live.retired_threads.contains(id) && !with_tracks.contains(id));
  });
  std::erase_if(live.retired_tracks, [&](TrackId id) { return !live.tracks.contains(id); });
  std::erase_if(live.retired_threads, [&](ThreadId id) { return !live.threads.contains(id); });
}

// A range that began days ago keeps its exact start, because the anchors on both sides of it stay.
void thin_anchors(Carryover& live) {
  std::map<ClockId, std::vector<Ticks>> starts;
  for_each_open(live,
                [&](ClockId clock, const OpenRange& open) { starts[clock].push_back(open.start); });
  for (auto& [clock, kept] : live.anchors) {
    std::vector<Ticks>& wanted = starts[clock];
    std::ranges::sort(wanted);
    const std::vector<Anchor> all = std::exchange(kept, {});
    for (size_t index = 0; index < all.size(); ++index) {
      bool is_needed =
          index == 0 || index + kNewestAnchors >= all.size() ||
          all[index + 1].time - kept.back().time > (all.back().time - all[index].time) / 2;
      if (!is_needed) {
        const auto start = std::ranges::lower_bound(wanted, all[index - 1].ticks);
        is_needed = start != wanted.end() && *start < all[index + 1].ticks;
      }
      if (is_needed) kept.push_back(all[index]);
    }
  }
}

}  // namespace

void Carryover::note(const Lane& lane) {
  if (lane.open.empty()) {
    open_lanes.erase(lane.track);
    return;
  }
  Lane& copy = open_lanes[lane.track];
  std::vector<OpenRange> open = std::move(copy.open);
  open.resize(lane.listed);  // These have stayed open since the block before.
  open.insert(open.end(), lane.open.begin() + std::ssize(open), lane.open.end());
  copy = {lane.track, lane.clock, std::move(open), 0, lane.latest, lane.blocks};
}

void Carryover::note(TrackId track, OpenSpanList list) {
  if (list.spans.empty()) {
    open_spans.erase(track);
  } else {
    open_spans[track] = std::move(list);
  }
}

void Carryover::prune() {
  forget_ended_places(*this);
  thin_anchors(*this);
}

std::vector<LabelId> Carryover::labels_in_use() const {
  std::vector<LabelId> labels;
  for_each_open(*this,
                [&](ClockId /*clock*/, const OpenRange& open) { labels.push_back(open.label); });
  return labels;
}

}  // namespace weft::trace
