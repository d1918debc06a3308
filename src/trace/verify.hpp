#pragma once

#include "trace/trace.hpp"

namespace weft::trace {

// Decodes every block with its attributes, and checks that it agrees with its header and follows on
// from the block before. Those that don't are noted in the trace as damaged.
void verify(const Trace& trace, size_t workers);

}  // namespace weft::trace
