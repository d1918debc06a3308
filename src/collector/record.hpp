#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/steering.hpp"
#include "trace/eviction.hpp"
#include "wire/arena.hpp"

namespace weft::collector {

// How much the flight recorder keeps. With neither, all is kept.
struct Keep {
  std::optional<std::chrono::nanoseconds> time;
  std::optional<uint64_t> bytes;

  [[nodiscard]] bool is_limited() const { return time || bytes; }
};

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output;  // Empty for PROGRAM.N.weft.
  bool replace = false;
  std::filesystem::path spool;  // Where to write first, or empty.
  wire::Settings settings;
  Steering steering;
  Keep keep;
  trace::Fold fold;              // Keeps the statistics of what is not kept.
  uint32_t most_snapshots = 10;  // Of those that no person asks for.
  std::string option_words;      // Those that were typed and name no path, each after a space.
  // For what the user should hear at once.
  std::function<void(std::string_view)> notify;
};

struct Recorded {
  std::filesystem::path trace;  // Empty if it has gone.
  int wait_status = 0;
  bool goes_on = false;
  std::optional<NamesMet> names_met;  // If the recording has ended well.
  size_t snapshots = 0;
  std::filesystem::path last_snapshot;
};

// Runs a command to its end and records it. If processes that it started run on, so does the
// recording, in the background. Throws an Error only before the command has started.
Recorded record(const RecordOptions& options);

}  // namespace weft::collector
