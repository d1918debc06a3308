#pragma once

#include <span>
#include <string>
#include <vector>

#include "collector/lane_nesting.hpp"
#include "collector/traced_process.hpp"

namespace weft::collector {

// Turns the records of one stream into the trace's events and descriptors.
class StreamDecoder {
 public:
  explicit StreamDecoder(TracedProcess& process) : process_(&process) {}

  // All decoding lies between these two, and the second writes the blocks.
  void start(Worker& worker);
  void finish();

  // Returns false at the first record that makes no sense. The stream is then of no further use.
  bool decode(std::span<const uint64_t> words);
  // The thread is gone, though the process is not.
  void abandon_open_ranges();

  // Call at intervals, if there are limits on how long ranges take.
  void look_at_open_ranges(Worker& worker);
  void tell_use(TracedProcess::InUse& in_use) const;

 private:
  struct Record {
    wire::Op op;
    trace::Ticks time;
    uint16_t slot;
    std::span<const uint64_t> values;
    std::string_view text;
  };
  struct Slot {
    trace::LabelId label{};
    bool is_plain_range = false;  // A begin with no attributes, on a lane that is defined.
    const trace::Schema* schema = nullptr;
  };

  bool apply(Record record);
  bool dispatch(const Record& record);
  bool event(const Record& record);
  bool span(const Record& record);
  bool start_range(const Record& record);
  bool span_on_track(const Record& record);
  bool define(const Record& record);
  bool describe(const Record& record);
  void named_event(const trace::Schema& schema, const Record& record);
  void check_limit(trace::Ticks end);
  void waited(trace::Ticks since, trace::Ticks until);
  [[nodiscard]] std::optional<trace::Label> label_in(uint16_t slot) const;
  bool need_lane();
  void report(const char* kind);

  TracedProcess* process_;
  Worker* worker_ = nullptr;
  std::optional<ThreadIdentity> thread_;
  std::string lane_name_;
  bool has_track_ = false;
  LaneNesting lane_;
  std::vector<Slot> slots_;
  std::map<uint16_t, std::shared_ptr<const void>> holds_;  // Those of the slots' labels.
  std::string text_;     // From kText records, for the next record of another kind.
  Arguments arguments_;  // For the next event.
  trace::Ticks last_look_ = 0;

  // Spans come in runs from one queue.
  std::pair<uint64_t, uint64_t> last_queue_;
  SpanTrack* last_queue_track_ = nullptr;
};

}  // namespace weft::collector
