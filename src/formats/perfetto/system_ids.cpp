#include "formats/perfetto/system_ids.hpp"

#include <unordered_set>

namespace weft::formats::perfetto {
namespace {

// Far above any number that Linux hands out.
constexpr uint32_t kFirstStandIn = 1'000'000'000;

}  // namespace

SystemIds::SystemIds(const trace::Trace& trace) {
  std::unordered_set<uint32_t> taken = {0};  // Perfetto keeps 0 for the kernel's idle task.
  uint32_t stand_in = kFirstStandIn;
  const auto claim = [&](uint32_t id) {
    return id < kFirstStandIn && taken.insert(id).second ? id : stand_in++;
  };
  for (const trace::Process& process : trace.processes) pids.add(claim(process.pid));

  std::unordered_set<trace::ProcessId> with_main_thread;
  for (const trace::Thread& thread : trace.threads) {
    const bool is_main = thread.tid == trace.processes[thread.process].pid &&
                         with_main_thread.insert(thread.process).second;
    tids.add(is_main ? pids[thread.process] : claim(thread.tid));
  }
}

}  // namespace weft::formats::perfetto
