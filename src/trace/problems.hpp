#pragma once

#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace weft::trace {

// What the collector recorded, one entry for each kind and detail, and what opening and reading the
// trace have shown so far. Ask after reading, since that is when damage turns up.
std::vector<Problem> problems_of(const Trace& trace);

// Whether a problem's count is of events that the program made and the trace lacks.
bool counts_lost_events(const Problem& problem);

// What the problem means and what to do about it, as sentences that include its count and detail.
std::string describe(const Problem& problem);

}  // namespace weft::trace
