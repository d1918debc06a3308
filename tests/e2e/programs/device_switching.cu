// Launches `kept` while it should be recorded and `dropped` while it should not, as its argument
// says. Nothing waits for the device between a switch and a launch.
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>
#include <unistd.h>
#include <weft/weft.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#define CHECK(call)                                     \
  if (const int error = (call)) {                       \
    std::fprintf(stderr, "%s gave %d\n", #call, error); \
    std::exit(1);                                       \
  }

__global__ void kept(int cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
__global__ void dropped() {}
__global__ void first() {}
__global__ void second() {}

void switch_by(const std::string& how, bool is_on) {
  if (how == "weft") is_on ? weft_resume() : weft_pause();
  if (how == "thread") is_on ? weft_resume_thread() : weft_pause_thread();
  if (how == "runtime") CHECK(is_on ? cudaProfilerStart() : cudaProfilerStop());
  if (how == "driver") CHECK(is_on ? cuProfilerStart() : cuProfilerStop());
  if (how == "range" && is_on) WEFT_BEGIN("round");
  if (how == "range" && !is_on) WEFT_END();
}

// Every other round starts with CUPTI switched off, and each ends with its work in flight.
void rounds(const std::string& how) {
  if (how == "driver") CHECK(cudaFree(nullptr));
  for (int round = 0; round < 20; ++round) {
    switch_by(how, true);
    for (int i = 0; i < 50; ++i) kept<<<1, 1>>>(round % 4 == 0 ? 2'000'000 : 1000);
    switch_by(how, false);
    for (int i = 0; i < 7; ++i) dropped<<<1, 1>>>();
    if (round % 2 == 0) usleep(45'000);
    dropped<<<1, 1>>>();
  }
}

// Threads launch at full speed while another switches the process.
void storm() {
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      if (thread == 0) weft_pause_thread();
      for (int i = 0; i < 30'000; ++i) thread == 0 ? dropped<<<1, 1>>>() : kept<<<1, 1>>>(0);
    });
  }
  for (int round = 0; round < 20; ++round) {
    weft_resume();
    usleep(3000);
    weft_pause();
    usleep(round % 2 == 0 ? 30'000 : 1000);
  }
  for (std::thread& thread : threads) thread.join();
}

// A kernel every 100 us, in a range named after its window.
void steady(int windows) {
  kept<<<1, 1>>>(0);
  CHECK(cudaDeviceSynchronize());
  bool is_on = false;
  int closed = 0;
  for (auto next = std::chrono::steady_clock::now(); closed < windows;) {
    if (std::exchange(is_on, weft_is_recording() != 0) && !is_on) ++closed;
    constexpr std::chrono::microseconds kPeriod(100);
    // A stall is not made up for.
    next = std::max(next + kPeriod, std::chrono::steady_clock::now());
    WEFT_BEGIN(("window " + std::to_string(closed)).c_str());
    kept<<<1, 1>>>(0);
    WEFT_END();
    while (std::chrono::steady_clock::now() < next) {
    }
  }
}

cudaGraph_t capture(cudaStream_t stream, char* memory, const char* name, int threads) {
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  WEFT_BEGIN(name);
  first<<<1, threads, 0, stream>>>();
  WEFT_BEGIN("memory");
  CHECK(cudaMemsetAsync(memory, 0, 64, stream));
  CHECK(cudaMemcpyAsync(memory + 64, memory, 64, cudaMemcpyDeviceToDevice, stream));
  WEFT_END();
  WEFT_END();
  second<<<1, threads, 0, stream>>>();
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

// Graphs are built before the resume and replayed after it: once as captured, twice as a child
// graph, and four times after an update. Each is destroyed with its work in flight.
void graphs() {
  cudaStream_t stream = nullptr;
  char* memory = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMalloc(&memory, 128));
  cudaGraph_t parent = nullptr;
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphCreate(&parent, 0));
  CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, capture(stream, memory, "child", 1)));
  int replays = 1;
  std::vector<cudaGraphExec_t> executables;
  for (cudaGraph_t graph :
       {capture(stream, memory, "plain", 1), parent, capture(stream, memory, "old", 1)}) {
    CHECK(cudaGraphInstantiate(&executables.emplace_back(), graph));
    CHECK(cudaGraphDestroy(graph));
  }
  cudaGraphExecUpdateResultInfo info;
  CHECK(cudaGraphExecUpdate(executables.back(), capture(stream, memory, "new", 2), &info));
  weft_resume();
  kept<<<1, 1, 0, stream>>>(200'000'000);
  for (cudaGraphExec_t executable : executables) {
    for (int i = 0; i < replays; ++i) CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphExecDestroy(executable));
    replays *= 2;
  }
}

int main(int /*argc*/, char** argv) {
  const std::string what = argv[1];
  if (what == "rounds") rounds(argv[2]);
  if (what == "storm") storm();
  if (what == "steady") steady(std::stoi(argv[2]));
  if (what == "graphs") graphs();
  CHECK(cudaDeviceSynchronize());
}
