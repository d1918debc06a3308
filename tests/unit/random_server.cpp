#include "random_server.hpp"

#include <fmt/format.h>

#include "base/metrics.hpp"
#include "base/problem_kinds.hpp"

namespace weft::test {

RandomServer::RandomServer(TraceBuilder& builder, unsigned seed, bool uses_device)
    : builder_(builder), random_(seed) {
  if (uses_device) device_ = builder.add(trace::Device{.name = "GPU", .uuid = "uuid"});
  start_process();
  // One lane is deep enough to inherit its open ranges, and is never heard from again.
  Process& first = processes_.front();
  TestLane& silent = builder.lane(builder.thread(first.process, 1));
  for (int depth = 0; depth < 70; ++depth) silent.begin("asleep", tick()).end_block();
  for (int depth = 0; depth < 80; ++depth) begin(first.threads.front().lanes[0]);
}

void RandomServer::run(int steps) {
  for (; steps > 0; --steps) {
    Process& process = *std::next(processes_.begin(), static_cast<int>(below(processes_.size())));
    const uint64_t choice = below(400);
    if (choice == 0) {
      processes_.size() < 3 ? start_process() : end_process();
    } else if (choice < 5) {
      process.threads.size() < 3 ? start_thread(process) : end_thread(process);
    } else if (choice < 10) {
      request(process);
    } else if (choice < 20) {
      anchor();
    } else if (choice < 30) {
      drain(process, false);
    } else if (choice == 30) {
      builder_.writer().put(trace::Problem{problem::kLostEvents, 1 + below(9)});
    } else {
      step(process,
           *std::next(process.threads.begin(), static_cast<int>(below(process.threads.size()))));
    }
  }
}

void RandomServer::flush() {
  for (Process& process : processes_) drain(process, true);
}

trace::Nanos RandomServer::anchor() {
  const auto elapsed = static_cast<trace::Nanos>(tick() - anchored_);
  // A device's clock is one that the kernel keeps in step with the host's.
  const auto drift = static_cast<trace::Nanos>(device_ ? 0 : below(100));
  host_time_ += elapsed + (elapsed * drift / 1000);
  builder_.writer().put(trace::Anchor{.ticks = anchored_ = now_, .time = host_time_});
  return host_time_;
}

void RandomServer::start_process() {
  Process& process = processes_.emplace_back(Process{builder_.process(100 + below(900))});
  start_thread(process);
  process.requests = &builder_.spans(process.threads.front().thread);
  if (device_) process.queue = &builder_.queue(process.process.id, *device_, 0);
}

// As by a kill: its ranges stay open, and its work in flight is never seen.
void RandomServer::end_process() {
  Process& process = processes_.back();
  drain(process, true);
  process.process.end = anchor();
  builder_.writer().put(process.process);
  processes_.pop_back();
}

void RandomServer::start_thread(Process& process) {
  Thread& thread =
      process.threads.emplace_back(Thread{builder_.thread(process.process, below(999))});
  for (uint64_t lanes = 1 + below(3); lanes > 0; --lanes) {
    thread.lanes.push_back({&builder_.lane(thread.thread)});
  }
}

void RandomServer::end_thread(Process& process) {
  Thread& thread = process.threads.back();
  for (Lane& lane : thread.lanes) {
    while (lane.depth > 0) end(lane, true);
  }
  drain(process, true);
  for (const Lane& lane : thread.lanes) builder_.writer().retire(lane.writer->id());
  builder_.writer().retire(thread.thread.id);
  process.threads.pop_back();
}

void RandomServer::step(Process& process, Thread& thread) {
  Lane& lane = thread.lanes[below(thread.lanes.size())];
  const uint64_t choice = below(100);
  if (choice < 15 && device_) {
    launch(process, lane);
  } else if (choice < 20) {
    lane.undrained.emplace_back([time = tick()](TestLane& to) { to.mark("mark", time); });
  } else if (choice < 58 || lane.depth == 0) {
    begin(lane);
  } else {
    end(lane, below(20) == 0);
  }
}

void RandomServer::begin(Lane& lane) {
  // Some names come and go, so that their ids are given to others.
  const std::string name = fmt::format("range {}", below(4) == 0 ? below(200) : below(3));
  lane.undrained.emplace_back([name, time = tick()](TestLane& to) { to.begin(name, time); });
  ++lane.depth;
}

void RandomServer::end(Lane& lane, bool is_abandoned) {
  trace::Schema schema{.role = is_abandoned ? Role::kAbandon : Role::kEnd,
                       .traits = below(10) == 0 ? kFailed : 0};
  if (!is_abandoned && below(2) == 0) {
    schema.traits |= kMeasured;
    schema.keys = {builder_.key(kMetrics[0].key, ValueType::kUnsigned)};
  }
  lane.undrained.emplace_back([this, schema, time = tick(), value = below(1000)](TestLane& to) {
    to.add(builder_.label(schema, ""), time, {{value}});
  });
  --lane.depth;
}

void RandomServer::launch(Process& process, Lane& lane) {
  const uint64_t call = ++calls_;
  const trace::Ticks time = tick();
  if (below(50) != 0) {  // Otherwise the work has no launch.
    lane.undrained.emplace_back([this, call, time](TestLane& to) {
      const trace::Schema schema{.traits = kApiCall | kLaunches,
                                 .category = "call",
                                 .keys = {builder_.key("id", ValueType::kLinkOut)}};
      to.add(builder_.label(schema, "launch"), time, {{call}});
    });
    ++lane.depth;
    if (below(10) != 0) end(lane, false);
  }
  // There may be no work, or a graph's; and it may take many segments.
  for (uint64_t operations = below(4); operations > 0; --operations) {
    const trace::Ticks start = time - 5 + (below(30) == 0 ? 0 : below(50'000));
    const trace::Ticks end = start + 10 + below(below(100) == 0 ? 3'000'000 : 20'000);
    const Traits traits = below(3) == 0 ? kTransfer : 0;
    process.in_flight.emplace(end + below(200'000), [=, this, queue = process.queue] {
      queue->add(builder_.kernel(traits == 0 ? "kernel" : "copy", traits), start, end, {{call}});
    });
  }
}

void RandomServer::request(Process& process) {
  auto& open = process.open_requests;
  if (open.size() < 3) {
    open.emplace_back(fmt::format("request {}", below(50)), tick());
  } else {
    const auto ended = open.begin() + static_cast<int>(below(3));
    process.requests->span(ended->first, ended->second, tick()).end_block();
    open.erase(ended);
  }
  process.requests->list_open(open, now_);
}

void RandomServer::drain(Process& process, bool everything) {
  for (Thread& thread : process.threads) {
    for (Lane& lane : thread.lanes) {
      const size_t left = everything ? 0 : below(lane.undrained.size() + 1);
      for (; lane.undrained.size() > left; lane.undrained.pop_front()) {
        lane.undrained.front()(*lane.writer);
      }
      lane.writer->end_block();
    }
  }
  auto& in_flight = process.in_flight;
  for (; !in_flight.empty() && in_flight.begin()->first <= now_;
       in_flight.erase(in_flight.begin())) {
    in_flight.begin()->second();
  }
  if (process.queue != nullptr) process.queue->end_block();
}

}  // namespace weft::test
