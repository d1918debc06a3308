#pragma once

#include <atomic>
#include <span>

#include "tools/parcel.hpp"
#include "tools/roster.hpp"

namespace weft::tools {

class Session;

// What is kept of a call or a range from its beginning until its id is retired.
struct Call {
  const Session* session;  // The child of a fork has its parent's calls too.
  uint64_t id;
  uint32_t thread;
  uint32_t context_count;

  // Reasons that a record may yet have this id as its own: the call is open, its work is awaited,
  // or a piece of that is being passed on.
  std::atomic<uint32_t> uses;
  // One while it has uses, and one for each child that has. The id is retired with the last. A
  // child lets go with its uses and not with its holds, or ranges that overlap would form an
  // endless chain.
  std::atomic<uint32_t> holds;
  Call* parent;

  Audience started;   // The contexts that were, as it began.
  Audience entered;   // Those that are owed on_exit,
  Audience awaiting;  // and those that are owed its record.
  Parcel* parcel;     // Until it ends, if any of those wants it.
  // Who has seen the id: in a callback, and in a buffer.
  std::atomic<Audience> called_with_id;
  std::atomic<Audience> sent_id;

  Call* outer;  // On its thread's list of open calls.

  // A CallTable's.
  uint64_t key;
  uint64_t return_time;
  Call* next_in_bucket;
  Call** place_in_bucket;
  Call* next_returned;

  struct ForContext {
    uint64_t tool_id;
    uint64_t note;
  };
  // These follow it in memory.
  std::span<ForContext> for_contexts() {
    return {reinterpret_cast<ForContext*>(this + 1), context_count};
  }
};

}  // namespace weft::tools
