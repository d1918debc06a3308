// What Python's call stack says of a `with` block.
#pragma once

#include "objects.hpp"

namespace weft::python {

// Each of these gives null where there is no such frame, and sets no error.
Object current_frame();
Object caller_of(const Object& frame);

struct Block {
  Object frame;
  // It is in a coroutine or a generator, so other code on this thread can run before it ends.
  bool can_be_suspended = false;
};

// The block that is being entered or left. Context managers that only pass that on are seen
// through: ExitStack, a generator under @contextmanager, or a class's own __enter__.
Block current_block();

}  // namespace weft::python
