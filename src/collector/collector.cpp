#include "collector/collector.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/problem_kinds.hpp"
#include "collector/job.hpp"
#include "collector/proc_files.hpp"

namespace weft::collector {
namespace {

using namespace std::chrono_literals;

// The most that a kill of the collector can lose.
constexpr auto kFlushInterval = 40ms;
// A busy process is drained about this often: enough for large blocks, and still in the cache.
constexpr uint32_t kChunksPerDrain = 64;

// How long `weft ctl` waits for a device's runtime to follow a pause or a resume.
constexpr auto kPatienceForDevices = 3s;
// Each image has this many to give as weft_unique_id().
constexpr uint64_t kUniqueIds = uint64_t{1} << 40;

bool exists(pid_t pid) { return kill(pid, 0) == 0 || errno != ESRCH; }

}  // namespace

Collector::Collector(trace::Writer& writer, const wire::Settings& settings,
                     const Steering& steering)
    : writer_(&writer),
      settings_(settings),
      clocks_(writer, settings.use_cycle_counter),
      triggers_(steering, clocks_),
      control_socket_(writer.recording_id()),
      switchboard_(steering, settings.use_cycle_counter),
      next_unique_ids_(writer.recording_id() | 1),
      most_workers_(std::clamp<size_t>(usable_cores() / 2, 1, 12)),
      next_drain_(last_drain_ + kFlushInterval),
      next_flush_(next_drain_) {
  workers_.emplace_back(writer, clocks_, triggers_);
}

void Collector::expect(pid_t pid, const std::string& name, const wire::Obstacle* obstacle) {
  add_client(pid, getpid(), name).excuse =
      name +
      std::string(obstacle != nullptr ? obstacle->reason : " ended before it had loaded the probe");
}

bool Collector::work(int also) {
  switchboard_.run();
  std::vector<pollfd> descriptors = {{also, POLLIN}};
  control_socket_.add_descriptors(descriptors);
  const auto orders_end = static_cast<ptrdiff_t>(descriptors.size());
  listener_.add_descriptors(descriptors);
  const auto wait = std::max<std::chrono::nanoseconds>(next_drain_ - Clock::now(), 0ns);
  const timespec timeout{.tv_nsec = wait.count()};
  const bool has_callers = ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr) > 0;
  const bool rang = has_callers && listener_.serve([this](const Caller& caller) { admit(caller); });
  if (std::any_of(descriptors.begin() + 1, descriptors.begin() + orders_end,
                  [](const pollfd& one) { return one.revents != 0; })) {
    control_socket_.serve(
        [this](Order order, ControlSocket::Reply reply) { obey(order, std::move(reply)); });
  }
  answer_orders();

  const auto now = Clock::now();
  if (now >= next_flush_) {
    flush();
    return true;
  }
  if (rang || now >= next_drain_) drain(false);
  return false;
}

void Collector::process_ended(pid_t pid) {
  if (const auto client = clients_.find(pid); client != clients_.end()) end_client(client);
}

size_t Collector::processes_running() const {
  return std::ranges::count_if(clients_, [](const auto& client) {
    const auto status = process_status(client.first);
    return status && !status->has_exited && status->started == client.second.started;
  });
}

void Collector::flush() {
  next_flush_ = Clock::now() + kFlushInterval;
  for (auto client = clients_.begin(); client != clients_.end();) {
    client = exists(client->first) ? std::next(client) : end_client(client);
  }
  const bool takes_all = !writer_->is_behind();
  drain(takes_all);
  if (takes_all) checkpoint();
  writer_->start_flush();
  check_writer();
  pass_on_snapshots();
}

void Collector::prepare_for_segment() {
  clocks_.update(true);
  for (Worker& worker : workers_) worker.labels.clear();
  for (auto& [pid, client] : clients_) {
    if (!client.image) continue;
    TracedProcess::InUse in_use;
    for (const StreamReader& stream : client.image->streams()) stream.tell_use(in_use);
    client.process->retire_the_rest(in_use);
  }
}

// For when all that was published has been drained.
void Collector::checkpoint() {
  Worker& worker = workers_[0];
  write_pauses();
  for (auto& [pid, client] : clients_) {
    client.process->checkpoint(worker);
    if (!client.image || !triggers_.has_limits()) continue;
    for (StreamReader& stream : client.image->streams()) stream.look_at_open_ranges(worker);
  }
}

void Collector::write_pauses() {
  for (const Switchboard::Pause& pause : switchboard_.take_pauses()) {
    clients_.at(pause.pid).process->add_pause(pause.start, pause.end, workers_[0]);
  }
  workers_[0].spans.write();
}

void Collector::obey(Order order, ControlSocket::Reply reply) {
  if (order == Order::kSnapshot && on_snapshot) {
    on_snapshot({.reason = "ctl", .done = [reply = std::move(reply)](bool saved, std::string note) {
                   reply({.is_done = saved, .note = std::move(note)});
                 }});
  } else if (order == Order::kPause || order == Order::kResume) {
    switchboard_.set_paused(order == Order::kPause);
    unanswered_.emplace_back(Clock::now() + kPatienceForDevices, std::move(reply));
  } else {
    reply(status());
  }
}

Answer Collector::status() const {
  const Switchboard::Status switches = switchboard_.status();
  return {.processes = switches.processes,
          .recording = switches.recording,
          .state = std::string(switches.state),
          .note = describe_status ? describe_status() : ""};
}

void Collector::answer_orders() {
  std::erase_if(unanswered_, [this](const auto& order) {
    const auto& [deadline, reply] = order;
    if (!switchboard_.is_heeded() && Clock::now() < deadline) return false;
    reply(status());
    return true;
  });
}

void Collector::pass_on_snapshots() {
  for (SnapshotRequest& request : triggers_.take_requests()) {
    if (on_snapshot) on_snapshot(std::move(request));
  }
}

void Collector::check_writer() const {
  if (const std::string failure = writer_->failure(); !failure.empty()) throw Error("{}", failure);
}

void Collector::close() {
  for (auto client = clients_.begin(); client != clients_.end();) client = end_client(client);
  switchboard_.rest();
  names_met_.limited_ranges = triggers_.names_met();
  pass_on_snapshots();
  clocks_.update(true);
  if (saw_devices_ && clocks_.wall_clock_steps() > 0) {
    writer_->put(trace::Problem{problem::kClockSteps, clocks_.wall_clock_steps()});
  }
  writer_->close(host_time());
  check_writer();
}

void Collector::leave_to_fork() {
  for (auto& [pid, client] : clients_) {
    if (client.image) client.image->arena().leave_to_fork();
  }
}

Collector::Client& Collector::add_client(pid_t pid, uint32_t parent_pid, const std::string& name) {
  switchboard_.meet(pid);
  const trace::Process process{.pid = static_cast<uint32_t>(pid),
                               .parent_pid = parent_pid,
                               .name = name,
                               .start = host_time()};
  return clients_[pid] = {.process = std::make_unique<TracedProcess>(*writer_, process)};
}

void Collector::admit(const Caller& caller) {
  const ProcessStatus status = process_status(caller.pid).value_or(ProcessStatus());
  std::string name = command_name(caller.pid);
  if (name.empty()) name = status.name;

  // The same id again is either an exec, or a new process where one has ended unnoticed.
  auto known = clients_.find(caller.pid);
  if (known != clients_.end() && known->second.images > 0 &&
      (caller.hello.forked != 0 || known->second.started != status.started)) {
    end_client(std::exchange(known, clients_.end()));
  }
  Client& client =
      known != clients_.end() ? known->second : add_client(caller.pid, status.parent_pid, name);
  end_image(caller.pid, client, true);
  client.started = status.started;
  client.process->begin_image(name, rank_of(caller.pid), caller.hello.pid);

  try {
    wire::Settings settings = settings_;
    settings.first_link = client.images++ << 48;
    settings.first_unique_id = next_unique_ids_ += kUniqueIds;
    if (caller.hello.version != wire::kVersion || caller.hello.chunks < 2 ||
        caller.hello.chunks > wire::kMaxChunks) {
      throw Error("its probe is from another build of Weft");
    }
    const uint32_t chunks = std::min(caller.hello.chunks, affordable_chunks(clients_.size() - 1));
    auto image = std::make_unique<ArenaReader>(chunks, settings, *client.process);
    switchboard_.attach(caller.pid, image->arena().header(), caller.hello);
    if (!caller.welcome(image->arena().release_descriptor(), chunks)) {
      switchboard_.detach(caller.pid);
      throw Error("it ended or gave up before the collector could answer");
    }
    client.image = std::move(image);
  } catch (const Error& error) {
    writer_->put(trace::Problem{problem::kUnfollowedProcesses, 1, error.what()});
  }
}

// Between flushes only streams with a full chunk are drained, or the others would make tiny blocks.
void Collector::drain(bool everything) {
  clocks_.update();
  const auto now = Clock::now();
  // Left undrained, the probes wait for a second at most, and then drop and count.
  const bool holds_back = !everything && writer_->is_behind();
  std::vector<StreamReader*> due;
  uint64_t backlog = 0;
  uint32_t largest_backlog = 1;
  for (auto& [pid, client] : clients_) {
    if (!client.image) continue;
    const uint32_t taken = std::min(client.image->refresh(*writer_), wire::kMaxChunks);
    if (holds_back) continue;
    backlog += taken;
    // In a virtual machine an idle core can look taken, and the kernel then keeps waking the
    // collector on the core of the very thread that it drains.
    if (everything && taken > 1) leave_core(client.image->arena().header().busy_core);
    largest_backlog = std::max(largest_backlog, taken);
    for (StreamReader& stream : client.image->streams()) {
      if (everything ? stream.has_anything() : stream.has_full_chunk()) due.push_back(&stream);
    }
  }

  const size_t workers = std::clamp<size_t>(backlog / kChunksPerDrain, 1, most_workers_);
  while (workers_.size() < workers) workers_.emplace_back(*writer_, clocks_, triggers_);
  parallel_for(due.size(), workers,
               [&](size_t index, size_t worker) { due[index]->drain(workers_[worker]); });

  // Coming back at the pace of the busiest process spares it the doorbell's system calls.
  const auto pace = (now - std::exchange(last_drain_, now)) * kChunksPerDrain / largest_backlog;
  next_drain_ = std::min(now + pace, next_flush_);
}

void Collector::end_image(pid_t pid, Client& client, bool by_exec) {
  if (!client.image) return;
  Worker& worker = workers_[0];
  wire::Control& control = client.image->arena().header().control;
  switchboard_.detach(pid);
  control.end();
  names_met_.filters |= control.filters_met;
  names_met_.capture_instances =
      std::max(names_met_.capture_instances, control.instances_seen.load());
  clocks_.update();
  client.image->refresh(*writer_);
  for (StreamReader& stream : client.image->streams()) {
    stream.drain(worker);
    if (by_exec) stream.abandon_open_ranges(worker);
  }
  client.process->end_image(worker);
  saw_devices_ |= client.process->uses_devices();
  client.image.reset();
}

Collector::Clients::iterator Collector::end_client(Clients::iterator client) {
  if (client->second.images == 0) {
    writer_->put(trace::Problem{problem::kUnfollowedProcesses, 1, client->second.excuse});
  }
  const trace::Nanos time = host_time();
  end_image(client->first, client->second, false);
  write_pauses();
  switchboard_.forget(client->first);
  client->second.process->end(time);
  return clients_.erase(client);
}

}  // namespace weft::collector
