#pragma once

#include "adapters/common/pending_work.hpp"
#include "adapters/opencl/runtime.hpp"

namespace weft::opencl {

// Nothing if it is no queue, or one whose commands have no times.
std::optional<adapter::PendingWork::Queue> queue_of(cl_command_queue handle);

// Only once queue_of() has given a queue.
adapter::PendingWork& pending_work();

}  // namespace weft::opencl
