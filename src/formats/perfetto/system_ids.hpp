#pragma once

#include "trace/trace.hpp"

namespace weft::formats::perfetto {

// The pids and tids to show. Perfetto merges processes or threads that have the same number, and
// numbers repeat across hosts and over time, so all but the first to hold one get a stand-in.
struct SystemIds {
  explicit SystemIds(const trace::Trace& trace);

  IdVector<trace::ProcessId, uint32_t> pids;
  IdVector<trace::ThreadId, uint32_t> tids;
};

}  // namespace weft::formats::perfetto
