// A small CUDA program with two streams and a graph. Weft needs no change to it: the ranges only
// give names to its phases.
//
//   nvcc -O2 -Iinclude examples/streams.cu -o streams && weft run -- ./streams
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <weft/weft.hpp>

constexpr int kThreads = 256;
constexpr int kBlocks = 1024;
constexpr size_t kBytes = sizeof(float) * kThreads * kBlocks;

template <int kRounds>
__global__ void relax(float* values) {
  float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (int round = 0; round < kRounds; ++round) value = 0.5f * (value + 2.0f / (value + 1.0f));
}

__global__ void scale(float* values, float factor) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

cudaGraphExec_t capture_polish(float* values, float* scratch, cudaStream_t stream) {
  cudaGraph_t graph;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaMemsetAsync(scratch, 0, kBytes, stream));
  scale<<<kBlocks, kThreads, 0, stream>>>(values, 0.5f);
  check(cudaMemcpyAsync(scratch, values, kBytes, cudaMemcpyDeviceToDevice, stream));
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t polish;
  check(cudaGraphInstantiate(&polish, graph));
  return polish;
}

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::atoi(argv[1]) : 200;
  float *pinned, *values, *scratch;
  cudaStream_t transfer, compute;
  cudaEvent_t uploaded;
  check(cudaMallocHost(&pinned, kBytes));
  check(cudaMalloc(&values, kBytes));
  check(cudaMalloc(&scratch, kBytes));
  check(cudaStreamCreate(&transfer));
  check(cudaStreamCreate(&compute));
  check(cudaEventCreate(&uploaded));
  const cudaGraphExec_t polish = capture_polish(values, scratch, compute);
  std::vector<float> result(kBytes / sizeof(float), 1.0f);

  for (int step = 0; step < steps; ++step) {
    WEFT_SCOPE("step");
    {
      WEFT_SCOPE("upload");
      std::copy(result.begin(), result.end(), pinned);
      check(cudaMemcpyAsync(values, pinned, kBytes, cudaMemcpyHostToDevice, transfer));
      check(cudaEventRecord(uploaded, transfer));
    }
    {
      WEFT_SCOPE("solve");
      check(cudaStreamWaitEvent(compute, uploaded));
      relax<500><<<kBlocks, kThreads, 0, compute>>>(values);
      check(cudaGraphLaunch(polish, compute));
      check(cudaStreamSynchronize(compute));
    }
    WEFT_SCOPE("download");
    check(cudaMemcpy(result.data(), scratch, kBytes, cudaMemcpyDeviceToHost));
  }

  // No device has this much, so the report shows a failed call.
  void* too_much;
  if (cudaMalloc(&too_much, size_t{1} << 50) == cudaSuccess) return 1;
  check(cudaFree(values));
  std::printf("result: %.3f\n", result[0]);
}
