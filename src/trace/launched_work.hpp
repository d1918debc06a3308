#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "trace/event_stream.hpp"

namespace weft::trace {

// The value of an event's link of the given type, if it has one.
std::optional<uint64_t> link_of(const Trace& trace, LabelId label, std::span<const uint64_t> values,
                                ValueType type);

// The ranges that a row's work was captured in, as base/captured_path.hpp has them, or nothing.
std::string_view captured_in(const Trace& trace, const Batch& batch, size_t row);

struct Operation {
  SpanId id;
  LabelId label;
  FileId file;
  Nanos start;
  Nanos end;
  std::string_view captured_in;
};

// Finds the device work that each call of one process launched. Ask for the calls in order of
// time, over all of the process's threads: it reads just far enough ahead, and forgets what it has
// handed out, so it holds only the work in flight.
class LaunchedWork {
 public:
  LaunchedWork(const Trace& trace, ProcessId process);

  // `call` is the value of a call's kLinkOut attribute. Valid until the next call.
  std::span<const Operation> take(uint64_t call);

  // Whether the process has any work that names a call.
  [[nodiscard]] bool any() const {
    return !series_[0].blocks.empty() || !series_[1].blocks.empty();
  }

 private:
  struct Pending {
    uint64_t lowest_call;
    TrackId track;
    size_t block;
  };
  struct Entry {
    uint64_t call;
    Operation operation;
  };
  // Ids rise only within their series.
  struct Series {
    std::vector<Pending> blocks;  // by lowest call
    size_t loaded = 0;
    std::vector<Entry> entries;  // by call
    size_t hint = 0;             // Where the last call's entries ended.
  };
  Series& series_of(uint64_t call) { return series_[(call & kSecondLinkSeries) != 0 ? 1 : 0]; }
  void load_next(Series& series);

  BlockReader reader_;
  Batch batch_;
  std::array<Series, 2> series_;
  std::vector<Operation> taken_;
  std::unordered_set<std::string> paths_;
};

}  // namespace weft::trace
