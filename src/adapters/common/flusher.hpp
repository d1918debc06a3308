#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace weft::adapter {

// A thread that fetches a runtime's finished work every few milliseconds. Left to itself, a runtime
// holds that back, and a kill would lose all of it.
class Flusher {
 public:
  class Source {
   public:
    virtual void fetch_finished() = 0;
    // Whether there is work that may still finish.
    virtual bool has_work_in_flight() = 0;
    // For a runtime that can be made to give up the rest. Otherwise that shows as never completed.
    virtual void fetch_the_rest() {}

   protected:
    ~Source() = default;
  };

  explicit Flusher(Source& source) : source_(&source) {}

  bool start(const char* thread_name);

  // Waits a little for work in flight, then takes all records, finished or not. The thread does it,
  // so that a caller that holds one of the runtime's locks, as a signal handler may, can't hang for
  // good. With `for_good` the thread then ends, because the runtime is about to be torn down.
  void flush_all(bool for_good);
  [[nodiscard]] bool has_stopped() const { return request_ == kStopped; }

  void run();

 private:
  enum Request : uint32_t { kNone, kFlush, kFlushAndStop, kStopped };

  Source* source_;
  pid_t owner_ = 0;  // The child of a fork has no such thread.
  std::atomic<uint32_t> request_ = kNone;
};

}  // namespace weft::adapter
