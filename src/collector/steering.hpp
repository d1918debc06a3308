// What the user has asked for that the collector sees to. The probe's part is in wire::Settings.
#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "collector/windows.hpp"

namespace weft::collector {

// A range of this name that lasts longer is worth a snapshot.
struct RangeLimit {
  std::string name;
  std::chrono::nanoseconds duration;
};

struct Steering {
  std::vector<Window> windows;
  bool starts_paused = false;
  std::vector<RangeLimit> range_limits;
  bool snapshots_crashes = false;
};

// What the program had of the names that options gave, so that a misspelt one can be pointed out.
struct NamesMet {
  uint64_t filters = 0;            // A bit for each of Settings::categories.
  uint64_t capture_instances = 0;  // The most in any one process.
  std::set<std::string> limited_ranges;
};

struct SnapshotRequest {
  std::string reason;
  bool is_automatic = false;  // No person is waiting for it.
  // May be empty. It is to be called on the collector's thread.
  std::function<void(bool saved, std::string path_or_why_not)> done;
};

}  // namespace weft::collector
