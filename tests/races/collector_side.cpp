// Records the traced side, and checks that the trace holds all of it. ThreadSanitizer does the
// rest.
#include <dlfcn.h>

#include <cstdlib>
#include <thread>

#include "base/error.hpp"
#include "collector/collector.hpp"
#include "read_back.hpp"
#include "system_calls.hpp"
#include "trace_builder.hpp"
#include "workload.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

void load_and_run_traced_side() {
  void* library = dlopen(TRACED_SIDE, RTLD_NOW);
  if (library == nullptr) throw Error("{}", dlerror());
  reinterpret_cast<decltype(&run_workload)>(dlsym(library, "run_workload"))();
}

bool is_anybody_waiting() { return shared_arena()->waiters.load(std::memory_order_relaxed) != 0; }

void record(const std::filesystem::path& folder) {
  trace::Writer writer(folder, {.start = collector::host_time()});
  collector::Collector collector(writer,
                                 {.use_cycle_counter = collector::cycle_counter_is_usable()});
  setenv(wire::kEndpointVariable, collector.endpoint().c_str(), 1);

  std::atomic<bool> is_running = true;
  std::jthread traced([&] {
    load_and_run_traced_side();
    is_running = false;
  });
  // Falling behind at first makes threads run out of chunks, however fast this machine is.
  while (is_running && shared_arena() == nullptr) collector.work();
  while (is_running && !is_anybody_waiting()) std::this_thread::sleep_for(1ms);
  while (is_running) collector.work();
  traced.join();
  collector.close();
}

bool records_everything() {
  const TemporaryFolder folder;
  record(folder.path());
  const trace::Trace trace = trace::open_trace(folder.path());
  int waits = 0;
  int events = 0;
  for (const Interval& interval : read_intervals(trace)) {
    if (!interval.unfinished) ++(interval.name.starts_with("waiting") ? waits : events);
  }
  constexpr int kThreads = kWaves * kThreadsPerWave;
  constexpr int kEvents = kThreads * kRoundsPerThread * kEventsPerRound;
  fmt::print("{} of {} events from {} threads, {} waits for a chunk, {} problems\n", events,
             kEvents, kThreads, waits, trace.files.begin()->problems.size());
  return events == kEvents && waits > 0 && trace.files.begin()->problems.empty();
}

}  // namespace
}  // namespace weft::test

// NOLINTNEXTLINE(bugprone-exception-escape): it fails the test, with its message.
int main() { return weft::test::records_everything() ? 0 : 1; }
