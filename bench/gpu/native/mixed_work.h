#pragma once

#include "turns.h"

namespace gpu_bench {

// A step with one of everything that a CUDA tracer has to get right.
Step MakeMixedStep();

}  // namespace gpu_bench
