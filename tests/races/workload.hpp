// What the traced side does, and so what the collector's side expects to find.
#pragma once

namespace weft::test {

inline constexpr int kWaves = 6;
inline constexpr int kThreadsPerWave = 16;
inline constexpr int kRoundsPerThread = 400;
inline constexpr int kEventsPerRound = 5;

}  // namespace weft::test

extern "C" [[gnu::visibility("default")]] void run_workload();
