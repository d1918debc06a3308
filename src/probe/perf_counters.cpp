#include "probe/perf_counters.hpp"

#include <sys/ioctl.h>

#include <algorithm>

#include "probe/guards.hpp"
#include "wire/ticks.hpp"

namespace weft::probe {
namespace {

// By then other threads may have ended, and given their descriptors back.
constexpr uint64_t kNanosBetweenTries = 1'000'000'000;

uint64_t rough_time() { return wire::read_clock(CLOCK_MONOTONIC_COARSE); }

}  // namespace

Lack PerfCounters::Group::add(const PerfEvent& event) {
  const int fd = open_perf_event(event, files[0].get());
  if (fd < 0) return lack_of_perf_event(errno);
  const bool is_kept = files[members].keep(fd, KeptFile::Kind::kPerfEvent);
  close_quietly(fd);
  if (!is_kept) return Lack::kNoDescriptors;
  ++members;
  return Lack::kNone;
}

void PerfCounters::Group::open(const PerfPair& pair, MetricSet metrics) {
  const Undisturbed undisturbed;
  close();
  for (size_t event = 0; event < pair.size(); ++event) {
    lacks[event] = (metrics & pair[event].metrics) != 0 ? add(pair[event]) : Lack::kNoCounter;
  }
  if (members > 0) ioctl(files[0].get(), PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
  const bool is_hopeless = std::ranges::all_of(
      lacks, [](Lack lack) { return lack == Lack::kNoCounter || lack == Lack::kForbidden; });
  next_try = is_hopeless ? UINT64_MAX : rough_time() + kNanosBetweenTries;
}

void PerfCounters::Group::close() {
  for (KeptFile& file : files) file.close();
  members = 0;
}

// A member that the program closes leaves the group.
bool PerfCounters::Group::read(PerfGroupCounts& counts) const {
  const int fd = files[0].get();
  return fd >= 0 && read_quietly(fd, std::as_writable_bytes(std::span(&counts, 1)), -1) > 0 &&
         counts.events == members;
}

void PerfCounters::read(MetricSet metrics, Sample& sample) {
  for (size_t index = 0; index < groups_.size(); ++index) {
    const PerfPair& pair = kPerfPairs[index];
    if ((metrics & (pair[0].metrics | pair[1].metrics)) == 0) continue;
    Group& group = groups_[index];
    PerfGroupCounts counts{};
    bool is_read = group.read(counts);
    if (!is_read && (group.members > 0 || rough_time() >= group.next_try)) {
      group.open(pair, metrics);
      is_read = group.read(counts);
    }
    sample.pairs[index] = {group.files[0].identity(), counts.time_enabled, counts.time_running};
    for (size_t event = 0, member = 0; event < pair.size(); ++event) {
      Lack& lack = sample.lack(pair[event].reading) = group.lacks[event];
      if (lack != Lack::kNone) continue;
      sample[pair[event].reading] = counts.counts[member++];
      if (!is_read) lack = Lack::kRefused;
    }
  }
}

void PerfCounters::close() {
  for (Group& group : groups_) group.close();
}

}  // namespace weft::probe
