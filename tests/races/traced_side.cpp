// Waves of threads that write on every kind of stream, and end while others are still writing.
#include <cstdint>
#include <string>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

#include "workload.hpp"

extern "C" {
int roctxRangePushA(const char* name);
int roctxRangePop();
uint64_t roctxRangeStartA(const char* name);
void roctxRangeStop(uint64_t id);
}

namespace weft::test {
namespace {

void write_rounds(uint64_t started_elsewhere) {
  const std::string fills_chunks(5000, 'x');
  for (int round = 0; round < kRoundsPerThread; ++round) {
    WEFT_SCOPE("scope");
    WEFT_BEGIN(fills_chunks.c_str());
    roctxRangePushA(std::to_string(round).c_str());
    WEFT_MARK_IN("marks", "mark", weft::arg("round", round));
    (round % 2 == 0 ? weft_enable : weft_disable)("unused");
    roctxRangePop();
    WEFT_END();
    roctxRangeStop(round == 0 ? started_elsewhere : roctxRangeStartA("started"));
  }
}

void start_wave(std::vector<std::jthread>& threads) {
  for (int thread = 0; thread < kThreadsPerWave; ++thread) {
    threads.emplace_back(write_rounds, roctxRangeStartA("handed over"));
  }
}

}  // namespace
}  // namespace weft::test

void run_workload() {
  std::vector<std::jthread> running;
  for (int wave = 0; wave < weft::test::kWaves; ++wave) {
    std::vector<std::jthread> next;
    weft::test::start_wave(next);
    running.swap(next);
  }
}
