#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <memory>
#include <nvtx3/nvtx3.hpp>
#include <vector>

#include "check.h"
#include "mixed_work.h"

namespace gpu_bench {

// Thousands of dependent operations keep this well over 10 us on any device.
template <int kIterations>
__global__ void Iterate(float* values) {
  float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  float x = value;
  for (int i = 0; i < kIterations; ++i) x = x * 0.999f + 0.5f;
  value = x;
}

__global__ void Scale(float* values, float factor) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

extern "C" __global__ void LaunchedByDriver(float* values) { values[threadIdx.x] += 1.0f; }

namespace {

constexpr int kBlocks = 128;
constexpr int kThreads = 256;
constexpr size_t kValues = kBlocks * kThreads;
constexpr size_t kBytes = kValues * sizeof(float);

// Lives until the process exits, so it frees nothing.
class MixedWork {
 public:
  MixedWork() {
    CHECK(cudaStreamCreateWithFlags(&compute_, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&transfer_, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&replay_, cudaStreamNonBlocking));
    nvtxNameCudaStreamA(transfer_, "transfer");
    CHECK(cudaEventCreate(&uploaded_));
    CHECK(cudaMalloc(&input_, kBytes));
    CHECK(cudaMalloc(&output_, kBytes));
    CHECK(cudaMallocHost(&pinned_, kBytes));
    CHECK(cudaGetFuncBySymbol(&driver_kernel_, reinterpret_cast<void*>(LaunchedByDriver)));
    CaptureGraph();
  }

  void RunStep() {
    const nvtx3::scoped_range range("step");
    Upload();
    Compute();
    FailOnPurpose();
    CHECK(cudaGraphLaunch(graph_, replay_));
    CHECK(cudaStreamSynchronize(replay_));
    Download();
  }

 private:
  void CaptureGraph() {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(replay_, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(output_, 0, kBytes, replay_));
    CHECK(cudaMemcpyAsync(input_, pinned_, kBytes, cudaMemcpyHostToDevice, replay_));
    Iterate<12000><<<kBlocks, kThreads, 0, replay_>>>(input_);
    CHECK(cudaMemcpyAsync(output_, input_, kBytes, cudaMemcpyDeviceToDevice, replay_));
    Scale<<<kBlocks, kThreads, 0, replay_>>>(output_, 0.5f);
    CHECK(cudaStreamEndCapture(replay_, &graph));
    CHECK(cudaGraphInstantiate(&graph_, graph));
    CHECK(cudaGraphDestroy(graph));
  }

  void Upload() {
    const nvtx3::scoped_range range("upload");
    CHECK(cudaMemcpy(output_, pageable_.data(), kBytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(input_, 0, kBytes));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpyAsync(input_, pinned_, kBytes, cudaMemcpyHostToDevice, transfer_));
    CHECK(cudaEventRecord(uploaded_, transfer_));
  }

  void Compute() {
    const nvtx3::scoped_range range("compute");
    float* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, kBytes, compute_));
    CHECK(cudaMemsetAsync(scratch, 0, kBytes, compute_));
    CHECK(cudaStreamWaitEvent(compute_, uploaded_));
    CHECK(cudaMemcpyAsync(scratch, input_, kBytes, cudaMemcpyDeviceToDevice, compute_));
    Iterate<40000><<<kBlocks, kThreads, 0, compute_>>>(scratch);
    Scale<<<kBlocks, kThreads, 0, transfer_>>>(output_, 2.0f);
    void* arguments[] = {&scratch};
    CHECK(cuLaunchKernel(driver_kernel_, 1, 1, 1, kThreads, 1, 1, 0, compute_, arguments, nullptr));
    CHECK(cudaFreeAsync(scratch, compute_));
    CHECK(cudaEventSynchronize(uploaded_));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
  }

  // A launch that is refused leaves an API call with an error code and no kernel.
  void FailOnPurpose() {
    constexpr int kTooManyThreads = 4096;
    nvtxMarkA("failing launch");
    Scale<<<1, kTooManyThreads, 0, compute_>>>(output_, 1.0f);
    CHECK(cudaGetLastError() == cudaSuccess);
  }

  void Download() {
    const nvtx3::scoped_range range("download");
    CHECK(cudaMemcpyAsync(pinned_, output_, kBytes, cudaMemcpyDeviceToHost, transfer_));
    CHECK(cudaMemcpy(pageable_.data(), output_, kBytes, cudaMemcpyDeviceToHost));
    CHECK(cudaStreamSynchronize(transfer_));
  }

  cudaStream_t compute_ = nullptr;
  cudaStream_t transfer_ = nullptr;
  cudaStream_t replay_ = nullptr;
  cudaEvent_t uploaded_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
  cudaFunction_t driver_kernel_ = nullptr;
  float* input_ = nullptr;
  float* output_ = nullptr;
  float* pinned_ = nullptr;
  std::vector<float> pageable_ = std::vector<float>(kValues, 1.0f);
};

}  // namespace

Step MakeMixedStep() {
  return [work = std::make_shared<MixedWork>()] { work->RunStep(); };
}

}  // namespace gpu_bench
