#pragma once

#include <cstdint>

namespace weft::cuda {

// What the trace keeps of a call and its work: a bit for each category.
using Kept = uint8_t;
inline constexpr Kept kNothing = 0;
inline constexpr Kept kCalls = 1U << 0;
inline constexpr Kept kKernels = 1U << 1;
inline constexpr Kept kCopies = 1U << 2;
inline constexpr Kept kMemsets = 1U << 3;
inline constexpr Kept kWholeGraphs = 1U << 4;
inline constexpr Kept kAllocations = 1U << 5;

}  // namespace weft::cuda
