#pragma once

#include "adapters/common/device_clock.hpp"
#include "adapters/opencl/runtime.hpp"

namespace weft::opencl {

struct Device {
  uint32_t id;  // For the probe.
  adapter::DeviceClock clock;
};

// It is described to the trace on first use, and lasts as long as the process.
Device& device_of(cl_device_id handle);

}  // namespace weft::opencl
