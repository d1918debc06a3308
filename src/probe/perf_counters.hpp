#pragma once

#include "probe/kept_file.hpp"
#include "probe/sample.hpp"

namespace weft::probe {

// One thread's perf events, which it opens when it first reads them. It starts as all zero.
class PerfCounters {
 public:
  void read(MetricSet metrics, Sample& sample);
  void close();

 private:
  // Those of a pair that were asked for and could be opened. The first of them is the leader.
  struct Group {
    std::array<KeptFile, 2> files;
    std::array<Lack, 2> lacks;
    uint64_t members;
    uint64_t next_try;  // While it has no members, it is not opened again before this time.

    void open(const PerfPair& pair, MetricSet metrics);
    Lack add(const PerfEvent& event);
    void close();
    bool read(PerfGroupCounts& counts) const;
  };

  std::array<Group, kPerfPairs.size()> groups_;
};

}  // namespace weft::probe
