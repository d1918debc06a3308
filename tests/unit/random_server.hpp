// A made-up server with threads, processes and a device, and a collector that drains it unevenly.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <random>

#include "trace_builder.hpp"

namespace weft::test {

// With one seed it does the same, however its builder cuts the recording into segments.
class RandomServer {
 public:
  RandomServer(TraceBuilder& builder, unsigned seed, bool uses_device);

  // Of what it does, only a part reaches the writer: a different one for each lane.
  void run(int steps);
  // Hands the writer the rest, but for device work that is still to finish.
  void flush();
  // Ties its clock, which drifts, to the host's. Returns the host's time.
  trace::Nanos anchor();

 private:
  struct Lane {
    TestLane* writer;
    size_t depth = 0;
    std::deque<std::function<void(TestLane&)>> undrained;
  };
  struct Thread {
    trace::Thread thread;
    std::vector<Lane> lanes;
  };
  struct Process {
    trace::Process process;
    std::list<Thread> threads;
    TestSpans* queue = nullptr;
    TestSpans* requests = nullptr;
    std::vector<std::pair<std::string, trace::Ticks>> open_requests;
    std::multimap<trace::Ticks, std::function<void()>> in_flight;  // by when it is delivered
  };

  uint64_t below(uint64_t limit) { return random_() % limit; }
  trace::Ticks tick() { return now_ += 10 + below(5000); }
  void start_process();
  void end_process();
  void start_thread(Process& process);
  void end_thread(Process& process);
  void step(Process& process, Thread& thread);
  void begin(Lane& lane);
  void end(Lane& lane, bool is_abandoned);
  void launch(Process& process, Lane& lane);
  void request(Process& process);
  void drain(Process& process, bool everything);

  TraceBuilder& builder_;
  std::mt19937_64 random_;
  std::optional<trace::Device> device_;
  std::list<Process> processes_;
  trace::Ticks now_ = 0;
  trace::Ticks anchored_ = 0;
  trace::Nanos host_time_ = 0;
  uint64_t calls_ = 0;
};

}  // namespace weft::test
