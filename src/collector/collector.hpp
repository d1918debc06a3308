#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>

#include "collector/arena_reader.hpp"
#include "collector/control_socket.hpp"
#include "collector/listener.hpp"
#include "collector/switchboard.hpp"
#include "wire/executable.hpp"

namespace weft::collector {

// Admits processes, and drains their streams into the trace.
class Collector {
 public:
  Collector(trace::Writer& writer, const wire::Settings& settings, const Steering& steering = {});

  // Both may be left empty. The second gives more to say in `weft ctl status`.
  std::function<void(SnapshotRequest)> on_snapshot;
  std::function<std::string()> describe_status;

  [[nodiscard]] std::string endpoint() const { return listener_.endpoint(); }

  // Enters a process that may never connect, so that it is in the trace either way.
  void expect(pid_t pid, const std::string& name, const wire::Obstacle* obstacle);

  // Sleeps until there is something to do or `also` is readable, and does it. Returns whether it
  // flushed.
  // Throws an Error once the trace can't be written any more, as flush() and close() do.
  bool work(int also = -1);

  // For a process whose end the caller knows before the collector would notice.
  void process_ended(pid_t pid);
  // How many of the processes that connected have not exited.
  [[nodiscard]] size_t processes_running() const;

  // Takes all that has been published, and starts to write it.
  void flush();
  // Anchors the clocks, and lets go of the names, threads and tracks that a new
  // segment has no use for.
  void prepare_for_segment();
  // Ends the recording. Processes that still run stop recording.
  void close();
  // Call after close().
  [[nodiscard]] const NamesMet& names_met() const { return names_met_; }

  // Leaves no thread running until the next call of work().
  void prepare_to_fork() { switchboard_.rest(); }
  // A fork of this process carries on the recording.
  void leave_to_fork();

 private:
  using Clock = std::chrono::steady_clock;

  struct Client {
    std::unique_ptr<TracedProcess> process;
    std::unique_ptr<ArenaReader> image;  // Null until it connects.
    std::string excuse;                  // What to say if it never does.
    uint64_t started = 0;
    uint64_t images = 0;
  };
  using Clients = std::map<pid_t, Client>;

  Client& add_client(pid_t pid, uint32_t parent_pid, const std::string& name);
  void admit(const Caller& caller);
  void drain(bool everything);
  void checkpoint();
  void write_pauses();
  void obey(Order order, ControlSocket::Reply reply);
  [[nodiscard]] Answer status() const;
  void answer_orders();
  void pass_on_snapshots();
  void check_writer() const;
  void end_image(pid_t pid, Client& client, bool by_exec);
  Clients::iterator end_client(Clients::iterator client);

  trace::Writer* writer_;
  wire::Settings settings_;
  Clocks clocks_;
  Triggers triggers_;
  Listener listener_;
  ControlSocket control_socket_;
  Clients clients_;
  Switchboard switchboard_;  // After the clients, since its thread reaches into their arenas.
  std::vector<std::pair<Clock::time_point, ControlSocket::Reply>> unanswered_;  // with deadlines
  NamesMet names_met_;
  uint64_t next_unique_ids_;
  std::deque<Worker> workers_;
  size_t most_workers_;
  bool saw_devices_ = false;
  Clock::time_point last_drain_ = Clock::now();
  Clock::time_point next_drain_;
  Clock::time_point next_flush_;
};

}  // namespace weft::collector
