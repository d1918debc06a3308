#pragma once

#include <vector>

#include "trace/eviction.hpp"

namespace weft::analysis {

// The trace::Fold that lets a flight recording's statistics outlive its events.
trace::History fold_history(const trace::Trace& trace, const trace::Edge& edge,
                            std::vector<trace::Problem>& problems);

}  // namespace weft::analysis
