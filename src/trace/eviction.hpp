// Deletes a recording's oldest segments, and keeps what they add up to in its history.
#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "trace/trace.hpp"

namespace weft::trace {

// Where the part of a recording ends that is to be folded into its history.
struct Edge {
  uint32_t segment = 0;  // The first that stays. The spans of those before it are folded,
  Nanos time = 0;        // and the rows of all lanes up to this time, in whichever segment.

  // What goes on in the segments that stay.
  std::set<ProcessId> processes;
  std::set<ThreadId> threads;
  std::set<TrackId> tracks;

  [[nodiscard]] bool keeps(const Trace& trace, FileId file) const {
    return trace.files[file].segment >= segment;
  }
};

// Works out the statistics of a trace of one recording up to an edge, on top of those in the
// history that it has. It may add to the problems.
using Fold = std::function<History(const Trace&, const Edge&, std::vector<Problem>&)>;

// Marks a new recording as one whose segments may be deleted.
void start_history(const std::filesystem::path& stem, uint64_t id, const Recording& recording);

// Folds and deletes all segments before `first_kept`. Those up to `last_needed` must hold all that
// happened on lanes before that one began. A kill at any moment leaves each event counted once.
// Returns the size of the history, and throws an Error if that can't be written.
uint64_t evict(const std::filesystem::path& stem, uint64_t id, uint32_t first_kept,
               uint32_t last_needed, const Fold& fold);

}  // namespace weft::trace
