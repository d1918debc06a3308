#include "probe/metrics.hpp"

#include "wire/ticks.hpp"

namespace weft::probe {
namespace {

constexpr std::array<Key, 1> kKeys = {{{"thread_cpu_ns", ValueType::kUnsigned}}};
constinit const Label kEnd{{.role = Role::kEnd, .traits = kMeasured, .keys = kKeys}};

}  // namespace

void read_metrics(Readings& readings) { readings[0] = wire::read_clock(CLOCK_THREAD_CPUTIME_ID); }

const Label& finish_metrics(Readings& readings) {
  readings[0] = wire::read_clock(CLOCK_THREAD_CPUTIME_ID) - readings[0];
  return kEnd;
}

}  // namespace weft::probe
