// What was going on where the trace ends: after a kill or during a hang, the first thing to ask.
#pragma once

#include <string>
#include <vector>

#include "analysis/stats.hpp"

namespace weft::analysis {

// Threads that were inside ranges of the same names.
struct OpenStack {
  std::string path;        // The names from the outermost in, joined by " > ".
  std::string thread;      // The one that has been in the innermost for longest.
  std::string thread_ids;  // Of all of them.
  Nanos longest = 0;
  uint64_t threads = 0;
};

// Launches of one call in one range whose work has not finished.
struct StuckLaunches {
  std::string what;
  uint64_t count = 0;
  Nanos age = 0;  // of the first, where its process or the trace ends
};

// Both have the longest wait first.
std::vector<OpenStack> open_stacks(const trace::Trace& trace);
std::vector<StuckLaunches> stuck_launches(const trace::Trace& trace, const LaunchCheck& launches);

Table open_stacks_table(const std::vector<OpenStack>& stacks);
Table stuck_launches_table(const std::vector<StuckLaunches>& launches);

}  // namespace weft::analysis
