// The core of src/tools, with this file in the probe's place. It also runs under ThreadSanitizer.
#include <gtest/gtest.h>

#include <condition_variable>
#include <functional>
#include <list>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "tools/catalogue.hpp"
#include "tools/pool.hpp"
#include "tools/session.hpp"
#include "tools/tool_ids.hpp"

namespace weft::probe {
namespace {
std::atomic<uint32_t> switch_count = 0;
std::atomic<int> problems = 0;
}  // namespace

Switches switches() {
  const uint32_t count = switch_count;
  return {count, count, count % 2 == 0};
}
void wait_for_change(uint32_t /*seen*/, long /*millis*/) { tools::nap(1); }
void report_problem(std::string_view /*kind*/, uint64_t /*count*/, std::string_view /*detail*/) {
  ++problems;
}
}  // namespace weft::probe

namespace weft::tools {
namespace {

using probe::Label;
using probe::Seen;

constexpr std::array<probe::Key, 1> kCallKeys = {{{"call", ValueType::kLinkOut}}};
// Work says which ids it should have.
constexpr std::array<probe::Key, 4> kWorkKeys = {{{"launch", ValueType::kLinkIn},
                                                  {"id", ValueType::kUnsigned},
                                                  {"parent_id", ValueType::kUnsigned},
                                                  {"tool_id", ValueType::kUnsigned}}};
constinit const Label kRange{{Role::kBegin, 0, "user"}, "range"};
constinit const Label kMark{{Role::kMark, 0, "user"}, "mark"};
constinit const Label kLaunch{{Role::kBegin, kApiCall | kLaunches, "cuda", kCallKeys}, "launch"};
constinit const Label kKernel{{Role::kSpan, kSymbol, "kernel", kWorkKeys}, "_Z4stepPf"};
constexpr wire::SpanPlace kPlace{0, 7, wire::Clock::kRealtime, 1, 2};
constexpr weft_tool_selector kOnlyKernels{"kernel", "step(*"};

// Notes what one context is shown, and checks the promises about ids.
class Witness {
 public:
  enum Wants : uint8_t { kCallbacks = 1, kRecords = 2, kBoth = 3 };

  weft_tool_options options(Wants wants, weft_tool_options options) {
    options.data = this;
    if ((wants & kCallbacks) != 0) {
      options.on_enter = [](void* self, const weft_tool_record* record, uint64_t* note) {
        of(self).see(*record, of(self).entries);
        *note = record->start;
      };
      options.on_exit = [](void* self, const weft_tool_record* record, uint64_t* note) {
        of(self).see(*record, of(self).exits);
        EXPECT_EQ(*note, record->start);
      };
    }
    if ((wants & kRecords) != 0) {
      options.on_records = [](void* self, const weft_tool_record* const* batch, size_t count,
                              uint64_t lost) { of(self).take({batch, count}, lost); };
    }
    options.on_retire = [](void* self, uint64_t id) { of(self).retire(id); };
    options.on_finish = [](void* self) { ++of(self).finishes; };
    return options;
  }

  // Holds up the background thread in its next batch.
  void set_blocked(bool is_blocked) {
    const std::scoped_lock lock(mutex_);
    is_blocked_ = is_blocked;
    unblocked_.notify_all();
  }

  size_t unretired() {
    const std::scoped_lock lock(mutex_);
    return in_flight_.size();
  }

  std::atomic<size_t> entries = 0, exits = 0, records = 0, unfinished = 0, dropped = 0;
  std::atomic<size_t> largest_batch = 0, finishes = 0, work_without_id = 0;
  std::function<bool(uint64_t)> is_open = [](uint64_t) { return false; };
  bool checks_tool_ids = false;

 private:
  static Witness& of(void* self) { return *static_cast<Witness*>(self); }

  void see(const weft_tool_record& record, std::atomic<size_t>& count) {
    const std::scoped_lock lock(mutex_);
    EXPECT_EQ(finishes, 0U);
    ++count;
    for (const uint64_t id : {record.id, record.parent_id}) {
      EXPECT_FALSE(retired_.contains(id)) << "seen after its retirement: " << id;
      if (id != 0) in_flight_.insert(id);
    }
  }

  void take(std::span<const weft_tool_record* const> batch, uint64_t lost) {
    {
      std::unique_lock lock(mutex_);
      unblocked_.wait(lock, [&] { return !is_blocked_; });
    }
    dropped += lost;
    largest_batch = std::max(largest_batch.load(), batch.size());
    for (const weft_tool_record* record : batch) {
      see(*record, records);
      if ((record->flags & WEFT_TOOL_UNFINISHED) != 0) ++unfinished;
      if (record->kind != WEFT_TOOL_WORK) continue;
      if (record->id == 0) ++work_without_id;
      EXPECT_EQ(record->id, record->attributes[0].value.as_uint);
      EXPECT_EQ(record->parent_id, record->attributes[1].value.as_uint);
      EXPECT_EQ(record->tool_id, checks_tool_ids ? record->attributes[2].value.as_uint : 0);
    }
  }

  void retire(uint64_t id) {
    EXPECT_FALSE(is_open(id)) << "retired before it returned: " << id;
    const std::scoped_lock lock(mutex_);
    EXPECT_EQ(in_flight_.erase(id), 1U) << "retired twice, or never seen: " << id;
    retired_.insert(id);
  }

  std::mutex mutex_;
  std::condition_variable unblocked_;
  bool is_blocked_ = false;
  std::set<uint64_t> in_flight_, retired_;
};

// A session and its roster are never destroyed, since threads keep pointers into them.
struct Rig {
  Context& add(const char* tool, const weft_tool_options& options) {
    Context* context = nullptr;
    roster.add_tool(tool);
    EXPECT_EQ(roster.add_context(options, context), nullptr);
    roster.set_started(*context, true);
    return *context;
  }

  Session& open(uint64_t patience_millis = 60'000) {
    return *new (allocate(sizeof(Session))) Session(roster, 0, patience_millis);
  }

  Roster& roster = *create<Roster>();
};

void make_ranges(Session& session, size_t count) {
  const Seen plain{};
  for (size_t i = 0; i < count; ++i) session.end(*session.begin({&kRange}), &plain);
}

// Threads that make random calls, and that play a device which finishes their work in any order,
// some of it before its call has returned.
class Program {
 public:
  Program(Session& session, Roster& roster, Context& with_ids, Context& fickle)
      : session_(&session), roster_(&roster), with_ids_(&with_ids), fickle_(&fickle) {}

  void run_thread(uint32_t seed, int steps, bool leaves_ranges_open) {
    std::mt19937 random(seed);
    std::vector<Call*> open;
    std::vector<uint64_t> tool_ids;
    for (int step = 0; step < steps; ++step) {
      const uint32_t choice = random() % 100;
      if (choice < 30) {
        begin(open, choice < 20 ? static_cast<int>(random() % 4) : -1,
              tool_ids.empty() ? 0 : tool_ids.back());
      } else if (choice < 62) {
        if (!open.empty()) end(open, choice < 55 ? open.size() - 1 : random() % open.size());
      } else if (choice < 86) {
        finish_work(random());
      } else if (choice < 88) {
        report_delivery();
      } else if (choice < 90) {
        push_tool_id(*with_ids_, tool_ids.emplace_back(random()));
      } else if (choice < 92 && !tool_ids.empty()) {
        EXPECT_EQ(pop_tool_id(*with_ids_), tool_ids.back());
        tool_ids.pop_back();
      } else {
        do_something_else(choice, random());
      }
    }
    while (!leaves_ranges_open && !open.empty()) end(open, open.size() - 1);
  }

  void wind_down() {
    while (finish_work(0)) {
    }
    while (stop_range()) {
    }
    report_delivery();
  }

  bool is_open(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    return open_ids_.contains(id);
  }
  size_t forget_open_ranges() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(open_ids_, {}).size() + started_.size();
  }

  std::atomic<size_t> events = 0, kernels = 0;

 private:
  struct Work {
    std::array<uint64_t, 4> values;
    uint64_t launch_time;
  };

  // With -1 pieces of work it is an annotation.
  void begin(std::vector<Call*>& open, int pieces, uint64_t tool_id) {
    const uint64_t link = ++last_key_;
    const uint64_t parent_id = open.empty() ? 0 : open.back()->id;
    Call* call = session_->begin(pieces < 0 ? Seen{&kRange} : Seen{&kLaunch, {}, {&link, 1}});
    open.push_back(call);
    ++events;
    const std::scoped_lock lock(mutex_);
    open_ids_.insert(call->id);
    EXPECT_TRUE(all_ids_.insert(call->id).second);
    for (int i = 0; i < pieces; ++i)
      queued_.push_back({{link, call->id, parent_id, tool_id}, now()});
  }

  void end(std::vector<Call*>& open, size_t index) {
    Call& call = *open[index];
    open.erase(open.begin() + static_cast<ptrdiff_t>(index));
    {
      const std::scoped_lock lock(mutex_);
      open_ids_.erase(call.id);
    }
    const Seen plain{};
    session_->end(call, &plain);
  }

  bool finish_work(uint32_t which) {
    std::unique_lock lock(mutex_);
    if (queued_.empty()) return false;
    const auto work = std::next(queued_.begin(), static_cast<ptrdiff_t>(which % queued_.size()));
    finishing_.splice(finishing_.end(), queued_, work);
    lock.unlock();
    session_->span({&kKernel, {}, work->values}, kPlace);
    ++kernels;
    lock.lock();
    finishing_.erase(work);
    return true;
  }

  void report_delivery() {
    std::unique_lock lock(mutex_);
    uint64_t time = now();
    for (const auto* list : {&queued_, &finishing_}) {
      for (const Work& work : *list) time = std::min(time, work.launch_time - 1);
    }
    lock.unlock();
    session_->work_delivered(time);
  }

  void do_something_else(uint32_t choice, uint32_t number) {
    if (choice < 94) {
      const uint64_t key = ++last_key_;
      const Seen event{&kRange};
      session_->start(key, &event);
      ++events;
      const std::scoped_lock lock(mutex_);
      started_.push_back(key);
    } else if (choice < 96) {
      stop_range();
    } else if (choice < 98) {
      session_->mark({&kMark});
      ++events;
    } else if (choice < 99) {
      roster_->set_started(*fickle_, number % 2 == 0);
    } else {
      session_->flush(*with_ids_, 0);
    }
  }

  bool stop_range() {
    std::unique_lock lock(mutex_);
    if (started_.empty()) return false;
    const uint64_t key = started_.front();
    started_.pop_front();
    lock.unlock();
    session_->stop(key, {});
    return true;
  }

  Session* session_;
  Roster* roster_;
  Context* with_ids_;
  Context* fickle_;
  std::atomic<uint64_t> last_key_ = 0;
  std::mutex mutex_;
  std::list<Work> queued_, finishing_;
  std::list<uint64_t> started_;
  std::set<uint64_t> open_ids_, all_ids_;
};

void check_random_program(uint32_t seed) {
  const bool ends_abruptly = seed % 3 == 0;
  Witness all, only_kernels, callbacks, discarding, fickle;
  const std::array witnesses = {&all, &only_kernels, &callbacks, &discarding, &fickle};
  all.checks_tool_ids = true;
  Rig rig;
  const size_t watermark = 1 + (seed * 7 % 50);
  const std::array contexts = {
      &rig.add("a", all.options(Witness::kBoth, {.watermark = watermark, .buffer_bytes = 16'000})),
      &rig.add("b", only_kernels.options(Witness::kRecords, {&kOnlyKernels, 1})),
      &rig.add("c", callbacks.options(Witness::kCallbacks, {})),
      &rig.add("d", discarding.options(Witness::kBoth, {.buffer_bytes = 2000, .discards = 1})),
      &rig.add("d", fickle.options(Witness::kBoth, {.watermark = 5}))};
  Session& session = rig.open();
  Program program(session, rig.roster, *contexts.front(), *contexts.back());
  for (Witness* witness : witnesses) {
    witness->is_open = [&](uint64_t id) { return program.is_open(id); };
  }

  std::vector<std::jthread> threads(1 + (seed % 4));
  for (uint32_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i] { program.run_thread((seed * 8) + i, 600, ends_abruptly); });
  }
  threads.clear();
  if (!ends_abruptly) {
    program.wind_down();
    for (const Context* context : contexts) EXPECT_TRUE(session.flush(*context, 0));
    for (Witness* witness : witnesses) EXPECT_EQ(witness->unretired(), 0U) << "before the end";
  }
  const size_t left_open = program.forget_open_ranges();
  session.finish(true);

  for (Witness* witness : witnesses) {
    EXPECT_EQ(witness->unretired(), 0U);
    EXPECT_EQ(witness->finishes, 1U);
    EXPECT_EQ(witness->work_without_id, 0U);
  }
  EXPECT_EQ(all.records, program.events + program.kernels);
  EXPECT_EQ(all.unfinished, left_open);
  EXPECT_LE(all.largest_batch, watermark);
  EXPECT_EQ(only_kernels.records, program.kernels);
  EXPECT_EQ(callbacks.entries, program.events);
  EXPECT_EQ(callbacks.exits, program.events - left_open);
  EXPECT_EQ(discarding.records + discarding.dropped, all.records);
  EXPECT_EQ(fickle.entries, fickle.exits + fickle.unfinished);
}

TEST(Tools, EachIdIsRetiredOnceAndLastWhateverOrderWorkFinishesIn) {
  for (uint32_t seed = 0; seed < 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_random_program(seed);
  }
}

TEST(Tools, RangesThatOverlapWithoutEndDoNotHoldEachOther) {
  Witness witness;
  Rig rig;
  rig.add("a", witness.options(Witness::kCallbacks, {}));
  Session& session = rig.open();
  const Seen plain{};
  Call* last = session.begin({&kRange});
  for (int i = 0; i < 100; ++i) session.end(*std::exchange(last, session.begin({&kRange})), &plain);
  EXPECT_EQ(witness.unretired(), 2U);  // The one that is open, and its parent.
  session.finish(true);
}

TEST(Tools, RecordsWaitForTheWatermarkOrAFlush) {
  Witness witness;
  Rig rig;
  const Context& context = rig.add("a", witness.options(Witness::kRecords, {.watermark = 10}));
  Session& session = rig.open();
  make_ranges(session, 9);
  nap(20);
  EXPECT_EQ(witness.records, 0U);
  make_ranges(session, 1);
  while (witness.records < 10) nap(1);
  make_ranges(session, 3);
  EXPECT_TRUE(session.flush(context, 0));
  EXPECT_EQ(witness.records, 13U);
  EXPECT_EQ(witness.unretired(), 0U);
  session.finish(true);
}

TEST(Tools, AFlushSaysWhetherDeviceWorkIsStillOut) {
  Witness witness;
  Rig rig;
  const Context& context = rig.add("a", witness.options(Witness::kRecords, {}));
  Session& session = rig.open();
  const uint64_t link = 1;
  const Seen plain{};
  session.end(*session.begin({&kLaunch, {}, {&link, 1}}), &plain);
  EXPECT_FALSE(session.flush(context, 1));
  EXPECT_EQ(witness.unretired(), 1U);
  const std::jthread device([&] { session.work_delivered(now()); });
  EXPECT_TRUE(session.flush(context, 60'000));
  EXPECT_EQ(witness.unretired(), 0U);
  session.finish(true);
}

TEST(Tools, AStuckToolThatDiscardsHoldsUpNobodyAndKeepsLittle) {
  Witness stuck, other;
  Rig rig;
  rig.add("a", stuck.options(Witness::kBoth, {.buffer_bytes = 4096, .discards = 1}));
  rig.add("b", other.options(Witness::kRecords, {.buffer_bytes = 4096}));
  Session& session = rig.open();
  stuck.set_blocked(true);
  make_ranges(session, 1000);
  EXPECT_LE(stuck.unretired(), 4096 / sizeof(Parcel));
  stuck.set_blocked(false);
  session.finish(true);
  EXPECT_GT(stuck.dropped, 900U);
  EXPECT_EQ(stuck.records + stuck.dropped, 1000U);
  EXPECT_EQ(other.records, 1000U);
}

TEST(Tools, ALosslessToolThatNeverReturnsIsGivenUpOn) {
  Witness stuck;
  Rig rig;
  const Context& context = rig.add("a", stuck.options(Witness::kRecords, {.buffer_bytes = 4096}));
  Session& session = rig.open(20);
  const int problems = probe::problems;
  stuck.set_blocked(true);
  make_ranges(session, 1000);
  EXPECT_FALSE(session.flush(context, 0));
  EXPECT_EQ(probe::problems, problems + 1);
  stuck.set_blocked(false);
  while (!session.flush(context, 0)) nap(1);
  EXPECT_EQ(stuck.records + stuck.dropped, 1000U);
  session.finish(true);
  while (stuck.finishes == 0) nap(1);
}

TEST(Tools, EachWindowIsToldOfHoweverLate) {
  std::vector<int> notices;
  Rig rig;
  rig.add("a", {.data = &notices, .on_window = [](void* data, uint32_t number, int is_open) {
                  const int sign = is_open != 0 ? 1 : -1;
                  static_cast<std::vector<int>*>(data)->push_back(sign * static_cast<int>(number));
                }});
  Session& session = rig.open();
  probe::switch_count += 4;
  session.watch_windows();
  session.finish(true);
  EXPECT_EQ(notices, (std::vector{1, -1, 2, -2, 3, -3}));
}

TEST(Tools, CallsThatWaitForAKernelThatNeverEndsAreBounded) {
  CallTable table;
  std::vector<Call> calls(CallTable::kMaxReturned / 64 + 1);  // With one key they share a shard.
  for (Call& call : calls) {
    call.key = 1;
    ASSERT_TRUE(table.add(call));
    ASSERT_EQ(table.note_return(call), &call == &calls.back() ? calls.data() : nullptr);
  }
}

TEST(Tools, OperationsAreFoundByNameAndByNumber) {
  const weft_tool_operation* kernel = find_operation("kernel", "_Z5relaxILi500EEvPf");
  EXPECT_STREQ(kernel->demangled, "void relax<500>(float*)");
  EXPECT_EQ(operation(kernel->number), kernel);
  EXPECT_EQ(find_operation("kernel", "_Z5relaxILi500EEvPf"), kernel);
  EXPECT_NE(find_operation("cuda", "_Z5relaxILi500EEvPf"), kernel);
  EXPECT_STREQ(find_operation("kernel", "f")->demangled, "f");  // which is not "float"
  EXPECT_EQ(operation(0), nullptr);
  EXPECT_EQ(operation(UINT32_MAX), nullptr);
}

}  // namespace
}  // namespace weft::tools
