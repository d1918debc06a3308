#pragma once

#include <cupti.h>

#include <array>
#include <cstddef>

namespace weft::cuda {

// Where a kind of record has its times. Of one that lasts, the start and the end come first.
struct TimeFields {
  size_t count = 0;
  std::array<size_t, 5> offsets{};
};

template <class Record>
inline constexpr TimeFields kStartAndEnd = {2, {offsetof(Record, start), offsetof(Record, end)}};
template <class Record>
inline constexpr TimeFields kTimestamp = {1, {offsetof(Record, timestamp)}};

inline TimeFields time_fields(CUpti_ActivityKind kind) {
  using Kernel = CUpti_ActivityKernel9;
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return {5,
              {offsetof(Kernel, start), offsetof(Kernel, end), offsetof(Kernel, completed),
               offsetof(Kernel, queued), offsetof(Kernel, submitted)}};
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API:
      return kStartAndEnd<CUpti_ActivityAPI>;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return kStartAndEnd<CUpti_ActivityMemcpy5>;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return kStartAndEnd<CUpti_ActivityMemcpyPtoP4>;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return kStartAndEnd<CUpti_ActivityMemset4>;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return kStartAndEnd<CUpti_ActivitySynchronization>;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return kStartAndEnd<CUpti_ActivityOverhead3>;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return kStartAndEnd<CUpti_ActivityGraphTrace>;
    case CUPTI_ACTIVITY_KIND_JIT:
      return kStartAndEnd<CUpti_ActivityJit2>;
    case CUPTI_ACTIVITY_KIND_MARKER:
      return kTimestamp<CUpti_ActivityMarker2>;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return kTimestamp<CUpti_ActivityMemory3>;
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
      return kTimestamp<CUpti_ActivityMemoryPool2>;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
      return {1, {offsetof(CUpti_ActivityCudaEvent2, deviceTimestamp)}};
    default:
      return {};
  }
}

}  // namespace weft::cuda
