// The calling thread's stack of a tool's own ids, one for each context.
#pragma once

#include "tools/roster.hpp"

namespace weft::tools {

// Returns false without memory.
bool push_tool_id(const Context& context, uint64_t id);
// These give 0 for an empty stack.
uint64_t pop_tool_id(const Context& context);
uint64_t top_tool_id(const Context& context);

}  // namespace weft::tools
