// The table of functions that the public headers call.
#include <alloca.h>

#include "probe/events.hpp"
#include "probe/quick.hpp"
#include "probe/switches.hpp"
#include "weft/abi.h"

namespace weft::probe {
namespace {

static_assert(WEFT_V1_TEXT == static_cast<int>(ValueType::kText) &&
              WEFT_V1_FLOW_OUT == static_cast<int>(ValueType::kFlowOut) &&
              WEFT_V1_GLOBAL_FLOW_IN == static_cast<int>(ValueType::kGlobalFlowIn));

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

const Category& category_of(weft_site_v1& site) {
  void* known = std::atomic_ref(site.state).load(std::memory_order_acquire);
  if (known != nullptr) [[likely]]
    return *static_cast<const Category*>(known);
  Category& category = category_named(text_of(site.category));
  std::atomic_ref(site.gate) = reinterpret_cast<const unsigned char*>(category.gate_byte);
  std::atomic_ref(site.state) = &category;
  return category;
}

// A site belongs to the first literal that it is used with. Inlining can bring it others.
uint64_t id_for(weft_site_v1& site, const char* literal) {
  const char* owner = std::atomic_ref(site.name);
  if (owner == nullptr && std::atomic_ref(site.name).compare_exchange_strong(owner, literal)) {
    return std::atomic_ref(site.id) = new_label_id();
  }
  return owner == literal ? std::atomic_ref(site.id).load() : 0;
}

// On the lane that the thread uses already, which spares readers a merge.
Lane lane_for_marks() {
  ThreadState* thread = current_thread;
  return thread != nullptr && thread->stream(kRangeLane).chunk != nullptr ? kRangeLane : kScopeLane;
}

wire::ForeignClock clock_of(const weft_clock* clock) {
  if (clock == nullptr) return {};
  return {clock->id, clock->ticks_per_second, clock->ticks, clock->time};
}

uint64_t record(weft_site_v1* site, const weft_event_v1* given) {
  // More than an event keeps, so that the rest are counted, and few enough for a small stack.
  const size_t most = std::min<size_t>(given->arg_count, 2 * wire::kMaxValues);
  auto* arguments = static_cast<Argument*>(alloca(most * sizeof(Argument)));
  size_t count = 0;
  wire::TrackSpan times{.start = given->start, .end = given->end};
  for (const weft_arg& arg : std::span(given->args, most)) {
    // NOLINTBEGIN(performance-no-int-to-ptr): the ABI has one field for any value
    if (arg.type == WEFT_V1_CLOCK) {
      times.clock = clock_of(reinterpret_cast<const weft_clock*>(arg.value));
      continue;
    }
    const char* text =
        arg.type == WEFT_V1_TEXT ? reinterpret_cast<const char*>(arg.value) : nullptr;
    // NOLINTEND(performance-no-int-to-ptr)
    const bool is_known = arg.type <= WEFT_V1_GLOBAL_FLOW_IN && is_for_users(ValueType(arg.type));
    new (&arguments[count++]) Argument{text_of(arg.key),
                                       is_known ? ValueType(arg.type) : ValueType::kUnsigned,
                                       arg.value,
                                       {text, text != nullptr ? arg.length : 0}};
  }

  const Category& category = category_of(*site);
  const auto event = [&](const Label& label, Values values = {}) {
    const uint64_t id = given->is_literal != 0 && count == 0 ? id_for(*site, given->name) : 0;
    return Event{&label, id, {given->name, given->length}, values, {arguments, count}};
  };
  switch (given->kind) {
    case WEFT_V1_SCOPE:
      return begin_annotation(kScopeLane, event(category.range), Pairing::kByToken);
    case WEFT_V1_BEGIN:
      begin_annotation(kRangeLane, event(category.range), Pairing::kByDepth);
      break;
    case WEFT_V1_MARK:
      mark(lane_for_marks(), event(category.mark));
      break;
    case WEFT_V1_COUNTER:
      mark(lane_for_marks(), event(category.counter, {&given->start, 1}));
      break;
    case WEFT_V1_START:
      return start(event(category.span));
    case WEFT_V1_START_NAMED:
      start_by_name(event(category.span));
      break;
    case WEFT_V1_SPAN:
      span_on_track(text_of(given->track), times, event(category.span));
      break;
  }
  return 0;
}

[[gnu::noinline]] uint32_t begin_the_general_way(weft_site_v1* site, const char* name,
                                                 size_t length, Lane lane) {
  const Label& label = category_of(*site).range;
  return begin_annotation(lane, {&label, id_for(*site, name), {name, length}},
                          lane == kScopeLane ? Pairing::kByToken : Pairing::kByDepth);
}

template <Lane kLane>
uint32_t begin_literal(weft_site_v1* site, const char* name, size_t length) {
  // A site has its own gate by the time that it has an id.
  const uint64_t id = std::atomic_ref(site->id).load(std::memory_order_acquire);
  const auto* gate = reinterpret_cast<const std::atomic<wire::Gate>*>(
      std::atomic_ref(site->gate).load(std::memory_order_relaxed));
  uint32_t depth = 0;
  if (id != 0 && site->name == name && gate->load(std::memory_order_relaxed) == wire::Gate::kOpen &&
      quick::begin(kLane, id, depth)) [[likely]]
    return depth;
  return begin_the_general_way(site, name, length, kLane);
}

void end_scope(uint32_t depth) {
  if (depth == 0) __builtin_unreachable();
  if (!quick::end(kScopeLane, depth)) [[unlikely]]
    end_range(kScopeLane, depth, nullptr);
}

uint64_t unique_id() {
  static constinit std::atomic<uint64_t> given = 0;
  const wire::Settings* own = settings();
  return own != nullptr ? own->first_unique_id + ++given : 0;
}

void sync_clock(const weft_clock* clock, uint64_t ticks, uint64_t time) {
  const auto first = std::bit_cast<wire::Words<wire::ForeignClock>>(clock_of(clock));
  if (const Writing writing(kNoteLane); writing) {
    writing->write({.op = wire::Op::kSyncClock,
                    .values = std::array{first[0], first[1], first[2], first[3], ticks, time}});
  }
}

constinit weft_probe_v1 table = {
    .record = record,
    .begin_scope = begin_literal<kScopeLane>,
    .begin = [](weft_site_v1* site, const char* name,
                size_t length) { begin_literal<kRangeLane>(site, name, length); },
    .end_scope = end_scope,
    .end = [] { quick::pop(kRangeLane); },
    .stop = [](uint64_t id) { stop(id); },
    .stop_named = [](const char* name, size_t length) { stop_by_name({name, length}); },
    .name_thread = [](const char* name) { name_thread(kThisThread, text_of(name)); },
    .now = [] { return wire::read_clock(CLOCK_MONOTONIC); },
    .unique_id = unique_id,
    .sync_clock = sync_clock,
    .switch_category = [](const char* name,
                          int is_on) { switch_category(text_of(name), is_on != 0); },
    .switch_process = [](int is_on) { switch_process(is_on != 0); },
    .switch_thread = [](int is_on) { switch_thread(kThisThread, is_on != 0); },
    .is_recording = [] { return static_cast<int>(is_recording()); },
    .snapshot = [](const char* reason) { ask_for_snapshot(text_of(reason)); },
};

}  // namespace

void mute_annotations() {
  std::atomic_ref(table.record) = [](weft_site_v1*, const weft_event_v1*) { return uint64_t{0}; };
  std::atomic_ref(table.begin) = [](weft_site_v1*, const char*, size_t) {};
  std::atomic_ref(table.end) = [] {};
}

extern "C" WEFT_EXPORT const weft_probe_v1* weft_connect_v1() {
  return connection() != nullptr ? &table : nullptr;
}

}  // namespace weft::probe
