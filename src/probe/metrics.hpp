// What --metrics measures of each range. Both functions are safe in a signal handler.
#pragma once

#include <array>

#include "probe/probe.hpp"

namespace weft::probe {

// Room for a Sample.
using Readings = std::array<uint64_t, 46>;

// As a range begins.
void read_metrics(Readings& readings);

// As it ends. Returns the label for its end, whose values are then the first of `readings`.
const Label& finish_metrics(Readings& readings);

}  // namespace weft::probe
