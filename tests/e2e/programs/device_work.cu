// Launches known amounts of work, and ends as its argument says. It prints how many kernels had
// finished by 100 ms before it ended.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

__device__ void wait_for(unsigned long long nanos) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanos);
}

__global__ void counted(volatile int* finished, unsigned long long nanos) {
  wait_for(nanos);
  *finished = *finished + 1;
}

__global__ void spin(unsigned long long nanos) { wait_for(nanos); }

int main(int /*argc*/, char** argv) {
  const std::string how = argv[1];
  int* finished;
  cudaMallocHost(&finished, sizeof *finished);
  *finished = 0;
  spin<<<1, 1>>>(0);  // Loading a kernel waits for those that are running.
  const auto launch = [&](int kernels, unsigned long long nanos) {
    for (int i = 0; i < kernels; ++i) counted<<<1, 1>>>(finished, nanos);
  };
  const auto die_in = [&](int millis) {
    std::thread([=] {
      usleep(1000 * millis);
      std::printf("%d\n", *static_cast<volatile int*>(finished));
      std::fflush(stdout);
      usleep(100'000);
      raise(SIGKILL);
    }).detach();
  };

  launch(100, 10'000);
  if (how == "threads") {
    std::vector<std::thread> threads;
    for (int i = 0; i < 16; ++i) threads.emplace_back(launch, 500, 0);
    for (std::thread& thread : threads) thread.join();
  } else if (how == "in-flight") {
    launch(100, 1'000'000);
    return 0;
  } else if (how == "deep-queue") {
    die_in(1500);
    launch(1'000'000, 2'000'000);
  } else if (how == "beside-spin") {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    spin<<<1, 1, 0, stream>>>(8'000'000'000);
    launch(std::stoi(argv[2]), 0);
  } else if (how == "spin" || how == "spin-killed") {
    if (how == "spin-killed") die_in(1000);
    spin<<<1, 1>>>(5'000'000'000);
  }
  cudaDeviceSynchronize();
  if (how == "_exit") _exit(0);
  if (how == "reset") {
    cudaDeviceReset();
    spin<<<1, 1>>>(0);
    cudaDeviceSynchronize();
  }
}
