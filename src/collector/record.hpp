#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "wire/arena.hpp"

namespace weft::collector {

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output;  // Empty for PROGRAM.N.weft.
  bool replace = false;
  wire::ApiCalls api_calls = wire::ApiCalls::kWork;
  wire::GraphDetail graphs = wire::GraphDetail::kNode;
};

struct Recorded {
  std::filesystem::path trace;  // Empty if it has gone.
  int wait_status = 0;
  std::vector<std::string> notices;  // For the user, and not in the trace.
};

// Runs a command to its end and records it. If processes that it started run on, so does the
// recording, in the background. Throws an Error only before the command has started.
Recorded record(const RecordOptions& options);

}  // namespace weft::collector
