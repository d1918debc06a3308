// Ranges, marks and spans, for adapters (probe.hpp) and for the public headers (weft.h).
#include <unistd.h>

#include <algorithm>

#include "base/problem_kinds.hpp"
#include "probe/quick.hpp"
#include "weft/abi.h"

namespace weft::probe {
namespace {

using wire::Op;

// The id of a started range that was dropped. Stopping it does nothing.
constexpr uint64_t kNotRecorded = UINT64_MAX;

std::atomic<uint64_t> labels_seen = 0;

// An event as it is about to be written.
struct Event {
  Op op;
  uint64_t label_id;
  const Schema* schema;
  std::string_view label_name;
  Values values;
  std::string_view text;
};

[[gnu::cold]] uint64_t assign_id(std::atomic<uint64_t>& id) {
  uint64_t none = 0;
  id.compare_exchange_strong(none, ++labels_seen);
  return id;
}

[[gnu::always_inline]] inline Event event_of(Op op, const Label& label, Values values,
                                             std::string_view text = {}) {
  uint64_t id = label.id.load(std::memory_order_relaxed);
  if (id == 0) [[unlikely]] {
    id = assign_id(label.id);
  }
  return {op, id, &label.schema, label.name, values, text};
}

[[gnu::cold, gnu::noinline]] bool define(Stream& stream, uint16_t slot, const Schema& schema,
                                         std::string_view name) {
  if (!stream.write_field(schema.category)) return false;
  for (const Key& key : schema.keys) {
    const auto type = static_cast<char>(static_cast<int>(key.type) + 1);
    if (!stream.write({.op = Op::kText, .text = {&type, 1}}) || !stream.write_field(key.name)) {
      return false;
    }
  }
  for (const Constant& constant : schema.constants) {
    if (!stream.write_field(constant.name) || !stream.write_field(constant.value)) return false;
  }
  const std::array<uint64_t, 4> values = {static_cast<uint64_t>(schema.role), schema.traits,
                                          schema.keys.size(), schema.constants.size()};
  return stream.write({Op::kDefine, slot, values, name});
}

[[gnu::always_inline]] inline bool write(const Writing& writing, const Event& event) {
  ThreadState& thread = writing.thread();
  const uint16_t slot = slot_of(event.label_id);
  const size_t stream = thread.index_of(writing.stream());
  if (!thread.has_defined(event.label_id, stream)) [[unlikely]] {
    thread.slots[slot] = 0;
    if (!define(writing.stream(), slot, *event.schema, event.label_name)) return false;
    thread.slots[slot] = ThreadState::slot_tag(event.label_id, stream);
  }
  return writing->write({event.op, slot, event.values, event.text});
}

[[gnu::cold]] void count_lost_event() {
  if (const Connection* self = connection()) ++self->header->lost_events;
}

[[gnu::always_inline]] inline void write_point(Lane lane, const Event& event) {
  const Writing writing(lane);
  if (!writing || !write(writing, event)) count_lost_event();
}

// Returns the new depth, or 0 if the range will not need an end.
[[gnu::always_inline]] inline uint32_t write_begin(Lane lane, const Event& event) {
  const Writing writing(lane);
  if (!writing || !write(writing, event)) [[unlikely]] {
    count_lost_event();
    if (!writing) return 0;
  }
  return ++writing->depth;
}

[[gnu::cold]] int unmatched_end() {
  // The thread that forked goes on to close ranges that its parent opened, and that are the
  // parent's.
  const Connection* self = connection();
  ThreadState* thread = thread_state();
  const bool inherited = self != nullptr && self->forked && thread != nullptr &&
                         thread->identity().tid == static_cast<uint32_t>(getpid());
  if (!inherited) report_problem(problem::kUnmatchedEnds, 1);
  return -1;
}

[[gnu::always_inline]] inline int finish_end(Stream& stream, bool written) {
  --stream.depth;
  if (!written) [[unlikely]] {
    stream.surviving = std::min(stream.surviving, stream.depth);
  }
  return static_cast<int>(stream.depth);
}

constinit const Label kUserRange{{.role = Role::kBegin, .category = "user"}};
constinit const Label kUserMark{{.role = Role::kMark, .category = "user"}};

// A site belongs to the first name that it is used with. Inlining can bring it others.
[[gnu::cold]] uint64_t claim(weft_site_v1& site, const char* name) {
  const char* owner = nullptr;
  if (!std::atomic_ref(site.name).compare_exchange_strong(owner, name)) return 0;
  return std::atomic_ref(site.id) = ++labels_seen;
}

// Calls `record` with the event for a literal name, or for one that has to be copied.
template <class Record>
[[gnu::always_inline]] inline auto with_user_event(const Label& label, weft_site_v1* site,
                                                   const char* name, size_t length, Record record) {
  if (site != nullptr) [[likely]] {
    uint64_t id = std::atomic_ref(site->id).load(std::memory_order_acquire);
    if (id == 0) [[unlikely]] {
      id = claim(*site, name);
    }
    if (id != 0 && site->name == name) [[likely]] {
      return record(Event{Op::kEvent, id, &label.schema, {name, length}});
    }
  }
  return record(event_of(Op::kNamedEvent, label, {}, {name, length}));
}

[[gnu::noinline]] uint32_t begin_user_range_the_general_way(weft_site_v1* site, const char* name,
                                                            size_t length, Lane lane) {
  return with_user_event(kUserRange, site, name, length,
                         [lane](const Event& event) { return write_begin(lane, event); });
}

template <Lane kLane>
uint32_t begin_user_range(weft_site_v1* site, const char* name, size_t length) {
  if (site != nullptr) [[likely]] {
    const uint64_t id = std::atomic_ref(site->id).load(std::memory_order_acquire);
    uint32_t depth = 0;
    if (id != 0 && site->name == name && quick::begin(kLane, id, depth)) [[likely]]
      return depth;
  }
  return begin_user_range_the_general_way(site, name, length, kLane);
}

[[gnu::noinline]] void end_scope_the_general_way(uint32_t depth) {
  const Writing writing(kScopeLane, true);
  if (!writing) return;
  if (writing->depth != depth) [[unlikely]] {
    if (writing->depth < depth) {
      unmatched_end();
      return;
    }
    writing->restate(writing->depth = depth);  // A longjmp has skipped the inner scopes' ends.
  }
  finish_end(writing.stream(), writing->write_end());
}

void end_scope(uint32_t depth) {
  if (depth == 0) __builtin_unreachable();
  if (!quick::end(kScopeLane, depth)) [[unlikely]]
    end_scope_the_general_way(depth);
}

void mark(weft_site_v1* site, const char* name, size_t length) {
  // On the lane that the thread uses already, which spares readers a merge.
  ThreadState* thread = thread_state();
  const bool has_ranges = thread != nullptr && thread->stream(kRangeLane).chunk != nullptr;
  with_user_event(kUserMark, site, name, length, [&](const Event& event) {
    write_point(has_ranges ? kRangeLane : kScopeLane, event);
  });
}

constinit weft_probe_v1 table = {
    .begin_scope = begin_user_range<kScopeLane>,
    .end_scope = end_scope,
    .begin = [](weft_site_v1* site, const char* name,
                size_t length) { begin_user_range<kRangeLane>(site, name, length); },
    .end = [] { quick::pop(kRangeLane); },
    .mark = mark};

}  // namespace

void mute_annotations() {
  const auto nothing = [](weft_site_v1*, const char*, size_t) {};
  std::atomic_ref(table.begin) = nothing;
  std::atomic_ref(table.mark) = nothing;
  std::atomic_ref(table.end) = [] {};
}

int begin(Lane lane, const Label& label, Values values) {
  return static_cast<int>(write_begin(lane, event_of(Op::kEvent, label, values))) - 1;
}

int begin_named(Lane lane, const Label& label, std::string_view name) {
  return static_cast<int>(write_begin(lane, event_of(Op::kNamedEvent, label, {}, name))) - 1;
}

int end(Lane lane) {
  const Writing writing(lane, true);
  if (!writing) return -1;
  if (writing->depth == 0) return unmatched_end();
  return finish_end(writing.stream(), writing->write_end());
}

int end_with(Lane lane, const Label& label, Values values) {
  const Writing writing(lane, true);
  if (!writing) return -1;
  if (writing->depth == 0) return unmatched_end();
  return finish_end(writing.stream(), write(writing, event_of(Op::kEvent, label, values)));
}

void mark_named(Lane lane, const Label& label, std::string_view name) {
  write_point(lane, event_of(Op::kNamedEvent, label, {}, name));
}

uint64_t start_named(const Label& label, std::string_view name) {
  if (const Writing writing(kNoteLane); writing) {
    ThreadState& thread = writing.thread();
    const uint64_t id = uint64_t{thread.identity().serial} << 32 | ++thread.started_ranges;
    if (write(writing, event_of(Op::kStart, label, {&id, 1}, name))) return id;
  }
  count_lost_event();
  return kNotRecorded;
}

void stop(uint64_t id) {
  if (id == kNotRecorded) return;
  if (const Writing writing(kNoteLane); writing)
    writing->write({.op = Op::kStop, .values = {&id, 1}});
}

void span(const Label& label, const wire::SpanPlace& place, Values values, std::string_view name) {
  std::array<uint64_t, wire::kSpanPlaceWords + wire::kMaxValues> words;  // NOLINT: filled as used
  std::memcpy(words.data(), &place, sizeof place);
  std::ranges::copy(values, words.begin() + wire::kSpanPlaceWords);
  const Values used(words.data(), wire::kSpanPlaceWords + values.size());
  write_point(kNoteLane, event_of(Op::kSpan, label, used, name));
}

}  // namespace weft::probe

extern "C" WEFT_EXPORT const weft_probe_v1* weft_connect_v1() {
  using namespace weft::probe;  // NOLINT(google-build-using-namespace)
  const Connection* self = connection();
  if (self == nullptr) return nullptr;
  table.recording = reinterpret_cast<const unsigned char*>(&self->header->recording);
  return &table;
}
