#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "formats/perfetto/event_writer.hpp"
#include "formats/perfetto/packet_writer.hpp"
#include "trace/contents.hpp"

namespace weft::formats::perfetto {

// Where the events of one of the trace's tracks are shown.
struct Place {
  Uuid track;
  Uuid parent;  // For further tracks beside it.
  std::string name;
};

// Describes Perfetto's tracks: processes, under them threads, devices, counters and named tracks,
// and under those the lanes and queues.
class TrackTree {
 public:
  // Describes all processes and threads.
  TrackTree(const trace::Trace& trace, PacketWriter& packets, EventWriter& events);

  // Ask once for each track. The first lane of a thread to ask gets the thread's own track.
  Place place(const trace::Track& track);

  Uuid add_track(Uuid parent, std::string_view name, trace::Nanos time);

  // The one track of a process's counter, whichever thread gives the values.
  Uuid counter_track(const trace::Event& event);

 private:
  template <class Fill>
  Uuid describe(Uuid parent, trace::Nanos time, const Fill& fill);
  Uuid add_process(const trace::Process& process, uint32_t pid);
  Uuid add_thread(const trace::Thread& thread, uint32_t pid, uint32_t tid);
  Uuid parent_of(const trace::Track& track);
  Uuid add_device(const trace::Process& process, const trace::Device& device);

  const trace::Trace& trace_;
  PacketWriter& packets_;
  EventWriter& events_;
  uint64_t described_ = 0;
  IdVector<trace::ProcessId, Uuid> processes_;
  IdVector<trace::ThreadId, Uuid> threads_;
  IdVector<trace::ThreadId, uint32_t> lanes_placed_;
  std::map<std::pair<trace::ProcessId, trace::DeviceId>, Uuid> devices_;
  HashMap<std::pair<trace::ProcessId, trace::Title>, Uuid> counters_;
};

}  // namespace weft::formats::perfetto
