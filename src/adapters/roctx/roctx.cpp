// ROCTx has no injection point that works without the rest of ROCm. The probe is preloaded, so
// these definitions take the place of those in libroctx64 and librocprofiler-sdk-roctx.
#include "probe/quick.hpp"
#include "probe/switches.hpp"

namespace weft::roctx {
namespace {

constinit const probe::Label kRange{{.role = Role::kBegin, .category = "user"}};
constinit const probe::Label kMark{{.role = Role::kMark, .category = "user"}};
constinit const probe::Label kSpan{{.role = Role::kSpan, .category = "user"}};

// Until the lane is made. It is made on first use, since another library's constructor can call
// before this one's has run.
constexpr probe::Lane kNoLane{};
constinit std::atomic<probe::Lane> the_lane = kNoLane;

[[gnu::cold, gnu::noinline]] probe::Lane make_lane() {
  probe::Lane none = kNoLane;
  the_lane.compare_exchange_strong(none, probe::add_lane("ROCTx"));
  return the_lane;
}

probe::Lane lane() {
  const probe::Lane known = the_lane.load(std::memory_order_relaxed);
  return known != kNoLane ? known : make_lane();
}

std::string_view text(const char* name) { return name != nullptr ? name : ""; }

int switch_recording(uint64_t tid, bool is_on) {
  if (tid > INT32_MAX) return -1;
  tid == 0 ? probe::switch_process(is_on) : probe::switch_thread(tid, is_on);
  return 0;
}

}  // namespace

extern "C" {

WEFT_EXPORT int roctxRangePushA(const char* name) {
  return probe::quick::push(lane(), kRange, name);
}

WEFT_EXPORT int roctxRangePop() { return probe::quick::pop(lane()); }

WEFT_EXPORT void roctxMarkA(const char* name) { probe::mark_named(lane(), kMark, text(name)); }

WEFT_EXPORT uint64_t roctxRangeStartA(const char* name) {
  return probe::start_named(kSpan, text(name));
}

WEFT_EXPORT void roctxRangeStop(uint64_t id) { probe::stop(id); }

WEFT_EXPORT int roctxNameOsThread(const char* name) {
  probe::name_thread(probe::kThisThread, text(name));
  return 0;
}

WEFT_EXPORT int roctxProfilerPause(uint64_t tid) { return switch_recording(tid, false); }

WEFT_EXPORT int roctxProfilerResume(uint64_t tid) { return switch_recording(tid, true); }

WEFT_EXPORT int roctxGetThreadId(uint64_t* tid) {
  if (tid == nullptr) return -1;
  *tid = syscall(SYS_gettid);
  return 0;
}

}  // extern "C"

}  // namespace weft::roctx
