// A range as a pair of LTTng tracepoints, named by a number, which is LTTng at its cheapest.
#pragma once

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

namespace bench {

struct LttngScope {
  explicit LttngScope(int site) { lttng_ust_tracepoint(bench, begin, site); }
  ~LttngScope() { lttng_ust_tracepoint(bench, end); }
};

}  // namespace bench
