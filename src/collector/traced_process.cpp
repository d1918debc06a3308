#include "collector/traced_process.hpp"

#include <charconv>

#include "base/problem_kinds.hpp"

namespace weft::collector {
namespace {

constexpr size_t kMostIdleTracks = 1024;

trace::Property property(std::string_view name, std::string_view value) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error == std::errc() && end == value.end()) return {std::string(name), "", number};
  return {std::string(name), std::string(value)};
}

}  // namespace

TracedProcess::TracedProcess(trace::Writer& writer, trace::Process process)
    : writer_(&writer), process_(std::move(process)) {
  writer.add(process_);
}

void TracedProcess::begin_image(const std::string& name, std::optional<uint32_t> rank,
                                uint32_t own_pid) {
  const std::scoped_lock lock(mutex_);
  if (name != process_.name || rank != process_.rank) {
    process_.name = name;
    process_.rank = rank;
    writer_->put(process_);
  }
  own_pid_ = own_pid;
  // An exec ends all other threads, and serial numbers start over.
  boost::unordered::erase_if(threads_, [&](const auto& entry) { return entry.first != own_pid; });
  defined({.tid = own_pid}).keeps_name = false;
}

void TracedProcess::checkpoint(Worker& worker) {
  const std::scoped_lock lock(mutex_);
  ++checkpoints_;
  count_unmatched(named_.settle(worker.clocks->ticks(), started_, worker));
  count_unmatched(started_.checkpoint(worker));
}

void TracedProcess::end_image(Worker& worker) {
  const std::scoped_lock lock(mutex_);
  count_unmatched(std::exchange(named_, {}).settle(UINT64_MAX, started_, worker));
  count_unmatched(started_.finish(worker));
}

void TracedProcess::end(trace::Nanos time) {
  process_.end = time;
  writer_->put(process_);
  for (const auto& [number, device] : devices_) writer_->retire(device.id);
}

void TracedProcess::retire_the_rest(const InUse& in_use) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(unretired_lanes_, [&](trace::TrackId lane) {
    if (in_use.lanes.contains(lane)) return false;
    writer_->retire(lane);
    return true;
  });
  retire_threads(in_use.tids);
  retire_idle_tracks();
}

void TracedProcess::meet_thread(ThreadIdentity thread) {
  const std::scoped_lock lock(mutex_);
  known(thread);
}

void TracedProcess::name_thread(uint32_t tid, std::string_view name, bool chosen_for_tracing) {
  const std::scoped_lock lock(mutex_);
  KnownThread& named = threads_[tid];
  if (named.keeps_name && !chosen_for_tracing) return;
  named.keeps_name = chosen_for_tracing;
  if (named.thread.name == name) return;
  named.thread.name = name;
  if (named.is_defined) writer_->put(named.thread);
}

trace::TrackId TracedProcess::add_lane(ThreadIdentity thread, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  trace::Track track{.kind = trace::TrackKind::kLane,
                     .process = process_.id,
                     .thread = defined(thread).thread.id,
                     .name = std::string(name)};
  writer_->add(track);
  if (writer_->has_segments()) unretired_lanes_.push_back(track.id);
  return track.id;
}

SpanTrack& TracedProcess::queue_track(uint64_t device_number, uint64_t queue) {
  const std::scoped_lock lock(mutex_);
  const auto [found, added] = queues_.try_emplace({queue, device_number});
  auto& [track, spans] = found->second;
  if (added) {
    track = {.kind = trace::TrackKind::kSpans, .process = process_.id};
    if (device_number != wire::SpanPlace::kHost) track.device = device(device_number).id;
    if (queue == wire::SpanPlace::kMemory) {
      track.name = "memory";
    } else {
      track.queue = queue;
      if (queue_names_.contains(queue)) track.name = queue_names_[queue];
    }
    writer_->add(track);
    spans.track = track.id;
  }
  return spans;
}

void TracedProcess::name_queue(uint64_t queue, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  queue_names_[queue] = name;
  for (auto at = queues_.lower_bound({queue, 0}); at != queues_.end() && at->first.first == queue;
       ++at) {
    at->second.track.name = name;
    writer_->put(at->second.track);
  }
}

void TracedProcess::describe_device(uint64_t number, std::span<const std::string_view> fields) {
  const std::scoped_lock lock(mutex_);
  trace::Device& described = device(number);
  described.name = fields[0];
  described.uuid = fields[1];
  described.properties.clear();
  for (size_t i = 2; i + 1 < fields.size(); i += 2) {
    described.properties.push_back(property(fields[i], fields[i + 1]));
  }
  writer_->put(described);
}

SpanTrack& TracedProcess::named_track(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const auto known = named_tracks_.find(name);
  if (known != named_tracks_.end()) return known->second;
  return named_tracks_[std::string(name)] = {{add_track(name)}};
}

void TracedProcess::start_range(ThreadIdentity thread, uint64_t id, StartedRange range,
                                Worker& worker) {
  const std::scoped_lock lock(mutex_);
  range.track = &track_of_started_ranges(thread);
  started_.start(id, std::move(range), worker);
}

void TracedProcess::start_by_name(ThreadIdentity thread, std::string_view name,
                                  StartedRange range) {
  const std::scoped_lock lock(mutex_);
  if (range.label.schema != nullptr) range.track = &track_of_started_ranges(thread);
  named_.start(thread.serial, name, std::move(range));
}

void TracedProcess::stop_range(uint64_t id, trace::Ticks time, const Arguments& arguments,
                               Worker& worker) {
  const std::scoped_lock lock(mutex_);
  started_.stop(id, time, arguments, worker);
}

void TracedProcess::stop_by_name(ThreadIdentity thread, std::string_view name, trace::Ticks time) {
  const std::scoped_lock lock(mutex_);
  named_.stop(thread.serial, name, time);
}

void TracedProcess::add_pause(trace::Ticks start, trace::Ticks end, Worker& worker) {
  if (start < worker.clocks->first_ticks() || end < start) return;
  const std::scoped_lock lock(mutex_);
  if (!pauses_) pauses_ = SpanTrack{{add_track("recording")}};
  const trace::Schema& schema =
      writer_->schema({.role = Role::kSpan, .traits = kOverhead | kPaused, .category = "weft"});
  worker.spans.add(*pauses_, Clocks::kProbeClock, writer_->label(schema, "paused"), start, end);
}

void TracedProcess::write(SpanBatch& spans) {
  if (spans.empty()) return;
  const std::scoped_lock lock(mutex_);
  spans.write();
}

TracedProcess::KnownThread& TracedProcess::known(ThreadIdentity identity) {
  KnownThread& entry = threads_[identity.tid];
  const bool id_is_reused =
      entry.serial != 0 && entry.serial != identity.serial && identity.tid != own_pid_;
  if (id_is_reused) entry = {};
  entry.serial = identity.serial;
  return entry;
}

// A thread enters the trace with its first event, which keeps the adapters' own threads out.
TracedProcess::KnownThread& TracedProcess::defined(ThreadIdentity identity) {
  KnownThread& entry = known(identity);
  if (!std::exchange(entry.is_defined, true)) {
    entry.thread.process = process_.id;
    entry.thread.tid = identity.tid;
    writer_->add(entry.thread);
    if (writer_->has_segments()) unretired_threads_.push_back(entry.thread.id);
  }
  return entry;
}

SpanTrack& TracedProcess::track_of_started_ranges(ThreadIdentity thread) {
  KnownThread& starter = defined(thread);
  if (starter.spans == nullptr) {
    trace::Track track{.kind = trace::TrackKind::kSpans,
                       .process = process_.id,
                       .thread = starter.thread.id,
                       .name = "started ranges"};
    writer_->add(track);
    starter.spans = &(thread_spans_[starter.thread.id] = {{track.id}});
  }
  return *starter.spans;
}

trace::TrackId TracedProcess::add_track(std::string_view name) {
  trace::Track track{
      .kind = trace::TrackKind::kSpans, .process = process_.id, .name = std::string(name)};
  writer_->add(track);
  return track.id;
}

trace::Device& TracedProcess::device(uint64_t number) {
  const auto [found, added] = devices_.try_emplace(number);
  if (added) {
    found->second.number = number % (1U << wire::kDeviceNumberBits);
    writer_->add(found->second);
  }
  return found->second;
}

void TracedProcess::retire_threads(const std::set<uint32_t>& running) {
  std::set<trace::ThreadId> known;
  boost::unordered::erase_if(threads_, [&](auto& entry) {
    auto& [tid, thread] = entry;
    const bool is_silent = thread.serial != 0 && tid != own_pid_ && !running.contains(tid);
    if (is_silent != thread.silent_since.has_value()) {
      thread.silent_since = is_silent ? std::optional(checkpoints_) : std::nullopt;
    }
    // Until all has been drained once more, it may have a stream that has not been seen.
    const bool has_ended = thread.silent_since.value_or(checkpoints_) < checkpoints_;
    if (!has_ended && thread.is_defined) known.insert(thread.thread.id);
    return has_ended;
  });
  std::set<SpanTrack*> with_open_ranges = started_.tracks();
  named_.add_tracks(with_open_ranges);
  std::erase_if(unretired_threads_, [&](trace::ThreadId thread) {
    if (known.contains(thread)) return false;
    if (const auto spans = thread_spans_.find(thread); spans != thread_spans_.end()) {
      if (with_open_ranges.contains(&spans->second)) return false;
      writer_->retire(spans->second.track);
      thread_spans_.erase(spans);
    }
    writer_->retire(thread);
    return true;
  });
}

// Nothing says when a queue or a named track ends.
void TracedProcess::retire_idle_tracks() {
  size_t idle = 0;
  const auto retire = [&](SpanTrack& track) {
    const bool is_idle = std::exchange(track.earlier_blocks, track.blocks) == track.blocks;
    if (!is_idle || track.stuck_at || ++idle <= kMostIdleTracks) return false;
    writer_->retire(track.track);
    return true;
  };
  for (auto queue = queues_.begin(); queue != queues_.end();) {
    const bool goes = retire(queue->second.spans);
    if (goes) queue_names_.erase(queue->first.first);
    queue = goes ? queues_.erase(queue) : std::next(queue);
  }
  for (auto named = named_tracks_.begin(); named != named_tracks_.end();) {
    named = retire(named->second) ? named_tracks_.erase(named) : std::next(named);
  }
}

void TracedProcess::count_unmatched(uint64_t stops) {
  if (stops > 0) writer_->put(trace::Problem{problem::kUnmatchedEnds, stops});
}

}  // namespace weft::collector
