#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string_view>

#include "collector/named_ranges.hpp"

namespace weft::collector {

struct ThreadIdentity {
  uint32_t tid = 0;
  uint32_t serial = 0;
};

// One process's threads, devices and tracks, as the trace knows them. It lasts across an exec.
// Workers that drain the process's streams call it at the same time.
class TracedProcess {
 public:
  TracedProcess(trace::Writer& writer, trace::Process process);

  // The process has connected, for the first time or after an exec. `own_pid` is its own view.
  void begin_image(const std::string& name, std::optional<uint32_t> rank, uint32_t own_pid);
  // All of its streams are drained: for now, or for good.
  void checkpoint(Worker& worker);
  void end_image(Worker& worker);
  void end(trace::Nanos time);

  // What its streams may yet write to.
  struct InUse {
    std::set<uint32_t> tids;
    std::set<trace::TrackId> lanes;
  };
  // At the end of a segment. Forgets the threads and lanes that have ended, and idle tracks if they
  // are many.
  void retire_the_rest(const InUse& in_use);

  void meet_thread(ThreadIdentity thread);
  void name_thread(uint32_t tid, std::string_view name, bool chosen_for_tracing);
  trace::TrackId add_lane(ThreadIdentity thread, std::string_view name);

  SpanTrack& queue_track(uint64_t device, uint64_t queue);
  void name_queue(uint64_t queue, std::string_view name);
  // `fields` are as in a kDevice record.
  void describe_device(uint64_t number, std::span<const std::string_view> fields);

  SpanTrack& named_track(std::string_view name);

  // These find the range's track themselves. One with no label is not recorded.
  void start_range(ThreadIdentity thread, uint64_t id, StartedRange range, Worker& worker);
  void start_by_name(ThreadIdentity thread, std::string_view name, StartedRange range);
  void stop_range(uint64_t id, trace::Ticks time, const Arguments& arguments, Worker& worker);
  void stop_by_name(ThreadIdentity thread, std::string_view name, trace::Ticks time);

  // A stretch in which the process did not record.
  void add_pause(trace::Ticks start, trace::Ticks end, Worker& worker);

  void write(SpanBatch& spans);
  // To be held while writing to its tracks of spans in any other way.
  std::mutex& mutex() { return mutex_; }

  [[nodiscard]] bool uses_devices() const { return !devices_.empty(); }

 private:
  struct KnownThread {
    trace::Thread thread;
    uint32_t serial = 0;  // 0 until it opens a stream
    bool is_defined = false;
    bool keeps_name = false;
    SpanTrack* spans = nullptr;
    std::optional<uint64_t> silent_since;  // The checkpoint after which it had no stream.
  };
  struct Queue {
    trace::Track track;
    SpanTrack spans;
  };

  KnownThread& known(ThreadIdentity identity);
  KnownThread& defined(ThreadIdentity identity);
  SpanTrack& track_of_started_ranges(ThreadIdentity thread);
  trace::TrackId add_track(std::string_view name);
  trace::Device& device(uint64_t number);
  void retire_threads(const std::set<uint32_t>& running);
  void retire_idle_tracks();
  void count_unmatched(uint64_t stops);

  trace::Writer* writer_;
  std::mutex mutex_;
  trace::Process process_;
  uint32_t own_pid_ = 0;
  uint64_t checkpoints_ = 0;
  HashMap<uint32_t, KnownThread> threads_;  // by thread id
  std::vector<trace::ThreadId> unretired_threads_;
  std::vector<trace::TrackId> unretired_lanes_;
  std::map<trace::ThreadId, SpanTrack> thread_spans_;
  std::map<uint64_t, trace::Device> devices_;
  std::map<std::pair<uint64_t, uint64_t>, Queue> queues_;  // by queue, then device
  std::map<uint64_t, std::string> queue_names_;
  std::map<std::string, SpanTrack, std::less<>> named_tracks_;
  std::optional<SpanTrack> pauses_;
  StartedRanges started_;
  NamedRanges named_;
};

}  // namespace weft::collector
