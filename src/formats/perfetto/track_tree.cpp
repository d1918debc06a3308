#include "formats/perfetto/track_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "formats/perfetto/system_ids.hpp"

namespace weft::formats::perfetto {
namespace {

std::string with_note(std::string_view name, std::string_view note) {
  if (name.empty() || note.empty()) return std::string(name).append(note);
  return fmt::format("{} ({})", name, note);
}

std::string name_of(const trace::Track& track) {
  if (track.queue) return with_note(fmt::format("stream {}", *track.queue), track.name);
  if (!track.name.empty()) return track.name;
  return track.kind == trace::TrackKind::kLane ? "ranges" : "spans";
}

}  // namespace

TrackTree::TrackTree(const trace::Trace& trace, PacketWriter& packets, EventWriter& events)
    : trace_(trace), packets_(packets), events_(events), lanes_placed_(trace.threads.size()) {
  const SystemIds ids(trace);
  for (const trace::Process& process : trace.processes) {
    processes_.add(add_process(process, ids.pids[process.id]));
  }
  for (const trace::Thread& thread : trace.threads) {
    threads_.add(add_thread(thread, ids.pids[thread.process], ids.tids[thread.id]));
  }
}

Place TrackTree::place(const trace::Track& track) {
  Place place{.parent = parent_of(track), .name = name_of(track)};
  const bool is_first_lane =
      track.kind == trace::TrackKind::kLane && lanes_placed_[*track.thread]++ == 0;
  place.track = is_first_lane ? threads_[*track.thread] : add_track(place.parent, place.name, 0);
  return place;
}

template <class Fill>
Uuid TrackTree::describe(Uuid parent, trace::Nanos time, const Fill& fill) {
  packets_.write(time, [&](ProtoBuffer& out) {
    out.add_message(packet::kTrackDescriptor, [&] {
      out.add_number(track_descriptor::kUuid, ++described_);
      if (parent != Uuid{}) {
        out.add_number(track_descriptor::kParentUuid, static_cast<uint64_t>(parent));
      }
      fill(out);
    });
  });
  return Uuid{described_};
}

Uuid TrackTree::add_track(Uuid parent, std::string_view name, trace::Nanos time) {
  return describe(parent, time,
                  [&](ProtoBuffer& out) { out.add_bytes(track_descriptor::kName, as_utf8(name)); });
}

Uuid TrackTree::counter_track(const trace::Event& event) {
  const trace::ProcessId process = trace_.tracks[event.track].process;
  const trace::Title title = title_of(trace_, event.label);
  Uuid& track = counters_[{process, title}];
  if (track != Uuid{}) return track;
  const std::string name =
      with_note(trace_.names[title.second], title.first == "user" ? "" : title.first);
  return track = describe(processes_[process], event.time, [&](ProtoBuffer& out) {
           out.add_bytes(track_descriptor::kName, as_utf8(name));
           out.add_message(track_descriptor::kCounter, [] {});
         });
}

Uuid TrackTree::add_process(const trace::Process& process, uint32_t pid) {
  std::vector<std::string> notes;
  if (process.rank) notes.push_back(fmt::format("rank {}", *process.rank));
  if (pid != process.pid) notes.push_back(fmt::format("pid {}", process.pid));
  const std::string name = with_note(process.name, fmt::to_string(fmt::join(notes, ", ")));
  const std::string& host = trace_.runs[trace_.run_of_process[process.id]].recording.host;
  return describe(Uuid{}, 0, [&](ProtoBuffer& out) {
    out.add_message(track_descriptor::kProcess, [&] {
      out.add_number(process_descriptor::kPid, pid);
      out.add_bytes(process_descriptor::kName, as_utf8(name));
      if (!host.empty()) out.add_bytes(process_descriptor::kLabels, as_utf8(host));
    });
  });
}

Uuid TrackTree::add_thread(const trace::Thread& thread, uint32_t pid, uint32_t tid) {
  const std::string name =
      with_note(thread.name, tid == thread.tid ? "" : fmt::format("tid {}", thread.tid));
  return describe(processes_[thread.process], 0, [&](ProtoBuffer& out) {
    out.add_message(track_descriptor::kThread, [&] {
      out.add_number(thread_descriptor::kPid, pid);
      out.add_number(thread_descriptor::kTid, tid);
      out.add_bytes(thread_descriptor::kName, as_utf8(name));
    });
  });
}

Uuid TrackTree::parent_of(const trace::Track& track) {
  if (!track.device) return track.thread ? threads_[*track.thread] : processes_[track.process];
  const auto [found, added] = devices_.try_emplace({track.process, *track.device});
  if (added) {
    found->second = add_device(trace_.processes[track.process], trace_.devices[*track.device]);
  }
  return found->second;
}

Uuid TrackTree::add_device(const trace::Process& process, const trace::Device& device) {
  const std::string name = with_note(fmt::format("device {}", device.number), device.name);
  const Uuid group = add_track(processes_[process.id], name, 0);
  std::vector<trace::Property> properties = device.properties;
  if (!device.uuid.empty()) properties.push_back({.name = "uuid", .text = device.uuid});
  events_.write_metadata(group, process.start, name, properties);
  return group;
}

}  // namespace weft::formats::perfetto
