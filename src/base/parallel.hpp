#pragma once

#include <cstddef>
#include <functional>

namespace weft {

// The cores that this process may run on.
size_t usable_cores();

// Moves this thread to another of those, if it is on `core` and there is another.
void leave_core(int core);

// Runs `task(index, worker)` for each index below `tasks`, on up to `workers` threads, of which the
// caller is number 0. No thread outlives the call. An exception from a task is thrown from here.
void parallel_for(size_t tasks, size_t workers, const std::function<void(size_t, size_t)>& task);

}  // namespace weft
