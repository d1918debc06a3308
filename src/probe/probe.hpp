// What the probe offers to adapters. None of it throws, prints or changes errno, and what records
// is safe in a signal handler. Without a collector it does nothing.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/vocabulary.hpp"
#include "wire/arena.hpp"
#include "wire/records.hpp"

#define WEFT_EXPORT __attribute__((visibility("default")))

namespace weft::probe {

struct Key {
  std::string_view name;
  ValueType type;
};

struct Constant {
  std::string_view name;
  std::string_view value;
};

struct Schema {
  Role role;
  Traits traits = 0;
  std::string_view category;
  std::span<const Key> keys;
  std::span<const Constant> constants;
};

struct Category;

// A schema with a name. It is sent once to each stream that uses it, so it must never change.
struct Label {
  Schema schema;
  std::string_view name;

  // The probe's.
  mutable std::atomic<uint64_t> id = 0;
  mutable std::atomic<const Category*> category = nullptr;
};

// A value for each of a schema's keys.
using Values = std::span<const uint64_t>;

// An attribute that is known only when its event happens. An event keeps wire::kMaxValues of them.
struct Argument {
  std::string_view key;
  ValueType type;
  uint64_t value = 0;
  std::string_view text;  // In place of the value, for kText.
};
using Arguments = std::span<const Argument>;

// A thread has one stack of ranges for each lane, so one source can never close another's range.
enum class Lane : uint8_t {};

// The name must stay valid, and not be empty. Past 60 lanes in a process, further sources share
// one.
WEFT_EXPORT Lane add_lane(const char* name);

// Annotations are recorded if the thread is recording and their category is on. A range that is not
// recorded still takes its own end. Those that begin or end one return its depth, counted from 0,
// or -1 if none was open.
WEFT_EXPORT int begin_named(Lane lane, const Label& label, std::string_view name,
                            Arguments arguments = {});
WEFT_EXPORT int end(Lane lane, Arguments arguments = {});
WEFT_EXPORT void mark_named(Lane lane, const Label& label, std::string_view name,
                            Arguments arguments = {});
// A range that any thread may stop. The label's role is kSpan. The id is never 0.
WEFT_EXPORT uint64_t start_named(const Label& label, std::string_view name,
                                 Arguments arguments = {});
WEFT_EXPORT void stop(uint64_t id, Arguments arguments = {});

// A runtime's calls and work are always recorded. Work shares the fate of its launch, so the
// adapter asks is_recording() and category_is_on() once for both.
WEFT_EXPORT int begin(Lane lane, const Label& label, Values values);
WEFT_EXPORT int end_with(Lane lane, const Label& label, Values values);
// Work with times of its own. An empty name means the label's. With the role kUnfinishedSpan it
// says what a queue is stuck on at that time, which holds until later work on the queue ends.
WEFT_EXPORT void span(const Label& label, const wire::SpanPlace& place, Values values,
                      std::string_view name = {}, Arguments arguments = {});
// Whether tools see the events.
WEFT_EXPORT bool is_observed();

inline constexpr uint32_t kThisThread = 0;
WEFT_EXPORT void name_thread(uint32_t tid, std::string_view name);
WEFT_EXPORT void name_queue(uint64_t queue, std::string_view name);
WEFT_EXPORT void describe_device(uint32_t number, std::string_view name, std::string_view uuid,
                                 std::span<const Constant> properties);
// `kind` is one of base/problem_kinds.hpp.
WEFT_EXPORT void report_problem(std::string_view kind, uint64_t count,
                                std::string_view detail = {});

WEFT_EXPORT void ask_for_snapshot(std::string_view reason, bool is_crash = false);

// Null if the process is not being traced.
WEFT_EXPORT const wire::Settings* settings();

// An annotation API names a stream by its runtime's handle, which only that runtime's adapter can
// turn into a queue. That adapter sets this.
using StreamNamer = void (*)(void* stream, std::string_view name);
WEFT_EXPORT std::atomic<StreamNamer>& stream_namer();

}  // namespace weft::probe
