// A small annotated program: one thread loads batches, and another works through them.
//
//   c++ -O2 -pthread -Iinclude examples/pipeline.cpp -o pipeline && weft run -- ./pipeline
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <future>
#include <random>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

namespace {

using Batch = std::vector<double>;

Batch load(unsigned number) {
  WEFT_SCOPE("load batch");
  {
    WEFT_SCOPE("read from storage");
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }
  WEFT_SCOPE("decode");
  std::mt19937 random(number);
  std::normal_distribution<double> normal;
  Batch batch(30'000);
  for (double& value : batch) value = normal(random);
  return batch;
}

double work_through(Batch batch) {
  {
    WEFT_SCOPE("sort");
    std::sort(batch.begin(), batch.end());
  }
  WEFT_SCOPE("score");
  double score = 0;
  for (const double value : batch) score += std::exp(-value * value);
  return score;
}

}  // namespace

int main() {
  constexpr unsigned kSteps = 100;
  std::vector<std::promise<Batch>> batches(kSteps);
  std::thread loader([&] {
    pthread_setname_np(pthread_self(), "loader");
    for (unsigned step = 0; step < kSteps; ++step) batches[step].set_value(load(step));
  });

  double score = 0;
  for (std::promise<Batch>& promised : batches) {
    WEFT_SCOPE("step");
    std::future<Batch> batch = promised.get_future();
    {
      WEFT_SCOPE("wait for a batch");
      batch.wait();
    }
    score += work_through(batch.get());
  }
  loader.join();
  WEFT_MARK("done");
  std::printf("score: %.0f\n", score);
}
