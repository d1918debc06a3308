// The CUDA C++ workloads: a tight launch loop, graph replay, and a mix of everything.

#include <cuda_runtime.h>

#include <cstdio>

#include "check.h"
#include "mixed_work.h"
#include "turns.h"

namespace gpu_bench {

__global__ void Tiny() {}

namespace {

// A step is a thousand kernels either way, so its milliseconds read as microseconds per kernel.
constexpr int kKernelsPerStep = 1000;
constexpr int kNodesPerGraph = 100;

cudaStream_t MakeStream() {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

Step MakeLaunchStep() {
  return [stream = MakeStream()] {
    for (int i = 0; i < kKernelsPerStep; ++i) Tiny<<<1, 32, 0, stream>>>();
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
  };
}

Step MakeGraphStep() {
  cudaStream_t stream = MakeStream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < kNodesPerGraph; ++i) Tiny<<<1, 32, 0, stream>>>();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  return [stream, executable] {
    for (int i = 0; i < kKernelsPerStep / kNodesPerGraph; ++i) {
      CHECK(cudaGraphLaunch(executable, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
  };
}

}  // namespace
}  // namespace gpu_bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s CHANNEL (run.py starts this program)\n", argv[0]);
    return 2;
  }
  gpu_bench::ServeTurns(argv[1], {{"launch", gpu_bench::MakeLaunchStep},
                                  {"graph", gpu_bench::MakeGraphStep},
                                  {"mixed", gpu_bench::MakeMixedStep}});
}
