// What is kept for each thread of the program. Only the thread itself changes it, until the process
// ends.
#pragma once

#include <atomic>

#include "tools/call.hpp"
#include "tools/own_threads.hpp"

namespace weft::tools {

class ProgramThreads;

struct ProgramThread {
  // The calls and ranges that are open, over all lanes. They need not end in order.
  void open(Call& call);
  void close(const Call& call);
  std::atomic<Call*> innermost;

  // Whether the caller has come here from a callback or a signal handler, with an event under way.
  [[nodiscard]] bool is_inside_event(uintptr_t stack) const;
  std::atomic<uintptr_t> event_stack;  // Where that event's frame is, or 0.

  uint32_t id;

  ProgramThreads* owner;
  std::atomic<bool> is_in_use;
  ProgramThread* next;
};

class ProgramThreads {
 public:
  explicit ProgramThreads(OwnThreads& own_threads);

  // Null without memory.
  ProgramThread* calling();
  // The others follow through `next`. Those of threads that have ended are kept for new ones.
  [[nodiscard]] ProgramThread* first() const { return first_; }

 private:
  ProgramThread* enrol();
  static void on_thread_exit(void* state);

  OwnThreads* own_threads_;
  std::atomic<ProgramThread*> first_ = nullptr;
};

}  // namespace weft::tools
