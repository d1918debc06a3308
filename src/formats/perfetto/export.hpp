#pragma once

#include "trace/trace.hpp"

namespace weft::formats {

// Streams the trace to `fd` as Perfetto's track events. Throws an Error if a write fails.
//
// Ranges and spans that never ended have the argument `unfinished`. Each device's properties and
// the trace's problems are instants of the category `metadata`; all other slices are its events.
// A counter's values are on a track of its own, but one that is infinite or NaN is an instant.
void export_perfetto(const trace::Trace& trace, int fd);

}  // namespace weft::formats
