#pragma once

#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "trace/event_stream.hpp"

namespace weft::formats::perfetto {

// The ids of Perfetto's flows at one event.
struct Arrows {
  // It is a step of these: an arrow comes from the last event that had the id, if any did.
  std::vector<uint64_t> passing;
  // An arrow comes from there too, and the id is then forgotten.
  std::vector<uint64_t> ending;

  void clear() {
    passing.clear();
    ending.clear();
  }
};

// How far the program's flows can reach in a trace.
enum class FlowReach : uint8_t { kNone, kProcess, kTrace };
FlowReach flow_reach(const trace::Trace& trace);

// Pairs each of the program's flow outs with the next in of its id. Perfetto would chain all events
// of an id whatever their direction, so each arrow gets an id of its own.
class FlowMatcher {
 public:
  // Outs that no in ever follows must not fill the memory, so past `most_waiting` flows the
  // older half is forgotten.
  explicit FlowMatcher(const trace::Trace& trace, size_t most_waiting = 800'000)
      : trace_(trace), most_waiting_(most_waiting) {}

  // Ask for the events in order of time.
  void match(const trace::Event& event, Arrows& arrows);
  // For when no later event can continue a flow.
  void clear();

  [[nodiscard]] uint64_t forgotten() const { return forgotten_; }

 private:
  using Flow = std::pair<uint64_t, uint64_t>;  // Its process, and the program's id.

  void take_in(const Flow& flow, Arrows& arrows);
  void send_out(const Flow& flow, Arrows& arrows);
  void forget_older_half();

  const trace::Trace& trace_;
  size_t most_waiting_;
  // The arrows that wait for one flow have a run of ids to themselves. This is the next of those.
  HashMap<Flow, uint64_t> waiting_;
  uint64_t next_run_ = uint64_t{1} << 63;  // The ids of launches are SpanIds, which stay below.
  uint64_t forgotten_ = 0;
};

}  // namespace weft::formats::perfetto
