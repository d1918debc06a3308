// What --metrics measures of each range. Both functions are safe in a signal handler.
#pragma once

#include <array>

#include "probe/probe.hpp"

namespace weft::probe {

using Readings = std::array<uint64_t, wire::kMaxValues>;

// As a range begins.
void read_metrics(Readings& readings);

// As it ends. Returns the label for its end, whose values are then the first of `readings`.
const Label& finish_metrics(Readings& readings);

}  // namespace weft::probe
