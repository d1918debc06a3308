// Four threads launch kernels and replay a graph, each on its own stream, so that work finishes in
// another order than it was launched in. logging_tool.c watches.
#include <unistd.h>

#include <string>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

__device__ void wait_for(unsigned long long nanos) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanos);
}

__global__ void direct(unsigned long long nanos) { wait_for(nanos); }
__global__ void in_graph(unsigned long long nanos) { wait_for(nanos); }
__global__ void straggler(unsigned long long nanos) { wait_for(nanos); }

// For a tool to call from its callbacks.
extern "C" void call_cuda() { cudaStreamQuery(nullptr); }

void work(int number, int rounds, char* memory) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  for (int i = 0; i < 3; ++i) in_graph<<<1, 1, 0, stream>>>(1000);
  cudaMemsetAsync(memory, 0, 64, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);

  for (int round = 0; round < rounds; ++round) {
    WEFT_SCOPE("round");
    direct<<<1, 1, 0, stream>>>(number * 300'000);
    cudaGraphLaunch(replay, stream);
    direct<<<1, 4096, 0, stream>>>(0);  // Too many threads, so it fails and has no work.
    cudaMemcpyAsync(memory, memory + 64, 64, cudaMemcpyDeviceToDevice, stream);
    if (round % 10 == 0) usleep(10'000);
  }
  cudaStreamSynchronize(stream);
}

int main(int /*argc*/, char** argv) {
  char* memory;
  cudaMalloc(&memory, 1024);
  // Loading a kernel waits for those that are running.
  for (const auto kernel : {direct, in_graph, straggler}) {
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, kernel);
  }
  cudaStream_t slow;
  cudaStreamCreateWithFlags(&slow, cudaStreamNonBlocking);
  straggler<<<1, 1, 0, slow>>>(150'000'000);

  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back(work, i, std::stoi(argv[1]), memory + (128 * i));
  for (std::thread& thread : threads) thread.join();
  cudaDeviceSynchronize();
  WEFT_MARK("flush");

  straggler<<<1, 1, 0, slow>>>(20'000'000);  // Still running at the end.
  if (std::string(argv[2]) == "_exit") _exit(0);
}
