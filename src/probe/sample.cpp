#include "probe/sample.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "probe/connection.hpp"
#include "probe/perf_counters.hpp"
#include "probe/proc_meters.hpp"
#include "wire/ticks.hpp"

namespace weft::probe {
namespace {

using enum Reading;

// What a thread holds open. It is zero again in the child of a fork, for which the parent's
// descriptors would measure the wrong thread.
struct Meters {
  ProcMeters proc;
  PerfCounters perf;
};

__thread Meters* own_meters __attribute__((tls_model("initial-exec"))) = nullptr;
pthread_key_t exit_key;
pthread_once_t exit_key_made = PTHREAD_ONCE_INIT;

void close_meters(void* state) {
  const Undisturbed undisturbed;
  auto* meters = static_cast<Meters*>(state);
  meters->proc.close();
  meters->perf.close();
  own_meters = nullptr;
  munmap(meters, sizeof *meters);
}

// Made early, because pthread_setspecific allocates for all but the first few keys.
[[gnu::constructor]] void make_exit_key() {
  pthread_once(&exit_key_made, [] { pthread_key_create(&exit_key, close_meters); });
}

// Null if there is no memory for them.
Meters* meters() {
  if (own_meters != nullptr) return own_meters;
  const Undisturbed undisturbed;
  if (own_meters == nullptr) {  // unless a signal handler got here first
    own_meters = static_cast<Meters*>(map_wiped_on_fork(sizeof(Meters)));
    make_exit_key();
    pthread_setspecific(exit_key, own_meters);
  }
  return own_meters;
}

template <auto kMeter>
void read_meter(MetricSet metrics, Sample& sample) {
  if (Meters* own = meters()) {
    (own->*kMeter).read(metrics, sample);
  } else {
    sample.lacks.fill(Lack::kRefused);
  }
}

void read_process_clock(MetricSet /*metrics*/, Sample& sample) {
  sample[kProcessCpu] = wire::read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void read_core(MetricSet /*metrics*/, Sample& sample) {
  const int core = sched_getcpu();
  sample[kCore] = core;
  if (core < 0) sample.lack(kCore) = Lack::kRefused;
}

constexpr uint64_t nanos_of(timeval time) {
  return (time.tv_sec * 1'000'000'000) + (time.tv_usec * 1000);
}

void read_thread(MetricSet metrics, Sample& sample) {
  // Reading this clock also brings the times of getrusage up to date, which lag by up to a tick.
  if ((metrics & (kMetricsOf<kThreadCpu> | kMetricsOf<kUserTime, kKernelTime>)) != 0) {
    sample[kThreadCpu] = wire::read_clock(CLOCK_THREAD_CPUTIME_ID);
  }
  constexpr MetricSet kUtilisation = metrics_where([](const Metric& metric) {
    return metric.reading == kThreadCpu && metric.form == Metric::Form::kShare;
  });
  if ((metrics & kUtilisation) != 0) sample.time = wire::read_clock(CLOCK_MONOTONIC);
  if ((metrics & kMetricsOf<kUserTime, kPreemptions>) == 0) return;

  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) {
    std::fill(&sample.lack(kUserTime), &sample.lack(kPreemptions) + 1, Lack::kRefused);
  }
  sample[kUserTime] = nanos_of(usage.ru_utime);
  sample[kKernelTime] = nanos_of(usage.ru_stime);
  sample[kPageFaults] = usage.ru_minflt + usage.ru_majflt;
  sample[kMajorFaults] = usage.ru_majflt;
  sample[kSwitches] = usage.ru_nvcsw + usage.ru_nivcsw;
  sample[kPreemptions] = usage.ru_nivcsw;
}

struct Source {
  MetricSet metrics;
  void (*read)(MetricSet, Sample&);
};

// The finer a source, the closer to the range it is read, so that it sees less of the others' cost.
constexpr auto kSourcesFromOutside = std::to_array<Source>({
    {kMetricsOf<kRss, kBytesWritten>, read_meter<&Meters::proc>},
    {kMetricsOf<kProcessCpu>, read_process_clock},
    {kMetricsOf<kCore>, read_core},
    {kMetricsOf<kThreadCpu> | kMetricsOf<kUserTime, kPreemptions>, read_thread},
    {kPerfMetrics, read_meter<&Meters::perf>},
});

}  // namespace

Sample take_sample(MetricSet metrics, Edge edge) {
  Sample sample{};
  const size_t last = kSourcesFromOutside.size() - 1;
  for (size_t step = 0; step <= last; ++step) {
    const Source& source = kSourcesFromOutside[edge == Edge::kBegin ? step : last - step];
    if ((metrics & source.metrics) != 0) source.read(metrics, sample);
  }
  return sample;
}

}  // namespace weft::probe
