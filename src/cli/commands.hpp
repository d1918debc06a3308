// Each command has a file of its own, and an entry here. main.cpp alone knows how options are
// spelt.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "collector/control_socket.hpp"
#include "collector/record.hpp"

namespace weft::cli {

inline constexpr int kCheckFailedStatus = 1;
inline constexpr int kErrorStatus = 2;
inline constexpr int kRunFailedStatus = 125;  // `weft run` leaves the lower ones to the program.

enum class Format : uint8_t { kText, kCsv, kJson };
enum class View : uint8_t { kSummary, kStats, kMetrics, kCounters };

struct RunOptions {
  collector::RecordOptions record;
  bool quiet = false;
};

struct ReadOptions {
  std::filesystem::path trace;
  Format format = Format::kText;
  View view = View::kSummary;
  std::optional<size_t> top;
  bool verify = false;
  std::filesystem::path output;
};

// These throw an Error on failure.
[[noreturn]] void run(const RunOptions& options);
// Returns false if it was asked to verify the trace, and found damage.
bool info(const ReadOptions& options);
void control(const ReadOptions& options, collector::Order order);
void report(const ReadOptions& options);
void export_trace(const ReadOptions& options);
// Returns false if Weft can't record at all.
bool doctor(Format format);

}  // namespace weft::cli
