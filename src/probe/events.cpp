#include "probe/events.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/problem_kinds.hpp"
#include "probe/switches.hpp"
#include "probe/watched_ranges.hpp"
#include "wire/text.hpp"

namespace weft::probe {

std::atomic<const Observer*> the_observer = nullptr;

namespace {

using wire::Gate;
using wire::Op;

// Bits of a started range's id.
constexpr uint64_t kIsCaptureRange = uint64_t{1} << 63;
constexpr uint64_t kNotRecorded = uint64_t{1} << 62;

constinit const Label kPlainEnd{{.role = Role::kEnd}};

[[gnu::cold]] void count_lost_event() {
  if (const Connection* self = connection()) ++self->header->lost_events;
}

bool is_recorded(const Event& event) {
  const Category& category = category_of(*event.label);
  const Gate gate = category.gate();
  return gate == Gate::kOpen || (gate == Gate::kAsk && category.is_on && is_recording());
}

// Counts the event as an instance of the capture range if it is one, so ask once and first.
bool starts_capture(const Event& event) {
  return category_of(*event.label).gate() == Gate::kAsk && enter_capture_range(event.name);
}

// A range that is skipped is as one that was dropped, but for the count.
[[gnu::always_inline]] inline uint32_t push(const Writing& writing, const Event& event,
                                            bool is_kept) {
  if (!writing) [[unlikely]] {
    if (is_kept) count_lost_event();
    return 0;
  }
  if (!is_kept) {
    writing->skip_begin();
    return writing->depth;
  }
  if (!write_on_lane(writing, event)) [[unlikely]]
    count_lost_event();
  return ++writing->depth;
}

[[gnu::noinline]] uint32_t push_and_watch(Lane lane, const Event& event, bool is_kept,
                                          Watch watch) {
  if (const Observer* observer = the_observer; observer != nullptr && is_kept) {
    watch.observed = observer->begin(event.seen());
  }
  uint32_t depth = 0;
  {
    const Writing writing(lane);
    depth = push(writing, event, is_kept);
    if (!watch) return depth;
    if (WatchedRange* range =
            depth != 0 ? push_watched(writing.thread(), writing.stream(), watch) : nullptr) {
      if (watch.is_measured) read_metrics(range->readings);
      return depth;
    }
  }
  watch.finish(nullptr);
  return depth;
}

[[gnu::noinline]] uint32_t begin_with_care(Lane lane, const Event& event, Pairing pairing) {
  const Category& category = category_of(*event.label);
  const Connection* self = connection();
  Watch watch{.is_capture_range = enter_capture_range(event.name)};
  const bool is_on = self != nullptr && category.is_on;
  const bool is_in_graph = is_on && self->graph_captures > 0;
  const bool is_kept = is_in_graph || (is_on && is_recording());
  if (is_kept) {
    watch.is_measured = self->header->settings.metrics != 0;
    if (is_in_graph) {
      watch.captured_as = &category;
      watch.name = event.name;
    }
  } else if (!watch && pairing == Pairing::kByToken) {
    return 0;
  }
  return push_and_watch(lane, event, is_kept, watch);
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

[[gnu::always_inline]] inline int pop(const Writing& writing, const Event* how) {
  Stream& stream = writing.stream();
  const bool written = !stream.can_skip_end() &&
                       (how != nullptr ? write_on_lane(writing, *how) : stream.write_end());
  --stream.depth;
  if (!written) stream.surviving = std::min(stream.surviving, stream.depth);
  return static_cast<int>(stream.depth);
}

[[gnu::noinline]] int pop_and_finish_watch(Lane lane, const Event* how) {
  while (true) {
    Watch watch;
    std::optional<int> depth;  // Absent for a range whose end a longjmp has skipped.
    if (const Writing writing(lane, true); writing && writing->watched_depth > 0) {
      if (writing->watched_depth < writing->depth) return pop(writing, how);
      WatchedRange& range = pop_watched(writing.stream());
      watch = range.watch;
      if (range.depth == writing->depth && watch.is_measured) {
        const Label& label = finish_metrics(range.readings);
        Event measured = event_of(label, Values(range.readings).first(label.schema.keys.size()));
        if (how != nullptr) measured.arguments = how->arguments;
        depth = pop(writing, &measured);
      } else if (range.depth == writing->depth) {
        depth = pop(writing, how);
      }
    } else {
      return writing && writing->depth > 0 ? pop(writing, how) : -1;
    }
    const Seen seen = how != nullptr ? how->seen() : Seen{};
    watch.finish(depth ? &seen : nullptr);
    if (depth) return *depth;
  }
}

void write_note(Op op, const Event& event) {
  const Writing writing(kNoteLane);
  if (!writing || !write_as(op, writing, event)) count_lost_event();
}

}  // namespace

uint32_t begin_annotation(Lane lane, const Event& event, Pairing pairing) {
  const Gate gate = category_of(*event.label).gate();
  if (gate == Gate::kAsk) return begin_with_care(lane, event, pairing);
  if (gate == Gate::kShut && pairing == Pairing::kByToken) return 0;
  return push(Writing(lane), event, gate == Gate::kOpen);
}

int end_range(Lane lane, uint32_t depth, const Event* how) {
  {
    const Writing writing(lane, true);
    if (!writing) return -1;
    if (writing->depth < std::max(depth, 1U)) return unmatched_end();
    if (depth != 0 && writing->depth > depth) [[unlikely]] {
      writing->restate(writing->depth = depth);  // A longjmp has skipped the inner scopes' ends.
    }
    if (writing->depth > writing->watched_depth) [[likely]]
      return pop(writing, how);
  }
  return pop_and_finish_watch(lane, how);
}

void mark(Lane lane, const Event& event) {
  if (!is_recorded(event)) return;
  if (const Writing writing(lane); !writing || !write_on_lane(writing, event)) count_lost_event();
  if (const Observer* observer = the_observer) observer->mark(event.seen());
}

uint64_t start(const Event& event) {
  const uint64_t flags = starts_capture(event) ? kIsCaptureRange : 0;
  if (!is_recorded(event)) return flags | kNotRecorded;
  uint64_t id = 0;
  if (const Writing writing(kNoteLane); writing) {
    ThreadState& thread = writing.thread();
    id = (uint64_t{thread.identity().serial} << 32 | ++thread.started_ranges) % kNotRecorded;
    if (!write_as(Op::kStart, writing, {event.label, 0, event.name, {&id, 1}, event.arguments}))
      id = 0;
  }
  if (id == 0) {
    count_lost_event();
    return flags | kNotRecorded;
  }
  if (const Observer* observer = the_observer) observer->start(id, event.seen());
  return flags | id;
}

void stop(uint64_t id, Arguments arguments) {
  const uint64_t bare = id & ~kIsCaptureRange;
  if ((id & kNotRecorded) == 0) {
    if (const Writing writing(kNoteLane);
        writing && (arguments.empty() || write_arguments(writing.stream(), arguments))) {
      writing->write({.op = Op::kStop, .values = {&bare, 1}});
    }
    if (const Observer* observer = the_observer) observer->stop(bare, {.arguments = arguments});
  }
  if (id != bare) leave_capture_range();
}

// The collector pairs these, so it must hear of those that are not recorded too.
void start_by_name(const Event& event) {
  Connection* self = connection();
  if (self == nullptr) return;
  if (starts_capture(event)) ++self->named_instances_open;
  const auto is_kept = static_cast<uint64_t>(is_recorded(event));
  write_note(
      Op::kStartNamed,
      {event.label, 0, event.name, {&is_kept, 1}, is_kept != 0 ? event.arguments : Arguments()});
  if (const Observer* observer = the_observer) {
    const Seen seen = event.seen();
    observer->start_named(event.name, is_kept != 0 ? &seen : nullptr);
  }
}

void stop_by_name(std::string_view name) {
  Connection* self = connection();
  if (self == nullptr) return;
  if (const Writing writing(kNoteLane); writing)
    writing->write({.op = Op::kStopNamed, .text = name});
  if (const Observer* observer = the_observer) observer->stop_named(name);
  for (uint32_t open = self->named_instances_open; open > 0 && is_capture_range(name);) {
    if (self->named_instances_open.compare_exchange_weak(open, open - 1))
      return leave_capture_range();
  }
}

void span_on_track(std::string_view track, const wire::TrackSpan& times, const Event& event) {
  if (!is_recorded(event)) return;
  const uint64_t id = id_of(*event.label);
  if (const Writing writing(kNoteLane);
      !writing || !prepare(writing, id, event.label->schema, {}, event.arguments) ||
      !writing->write_field(wire::first(track, wire::kMaxRecordText)) ||
      !writing->write({Op::kTrackSpan, slot_of(id),
                       std::bit_cast<wire::Words<wire::TrackSpan>>(times), event.name})) {
    count_lost_event();
  }
  if (const Observer* observer = the_observer) {
    const auto time = [&](uint64_t ticks) {
      const long double nominal = times.clock.nominal_time(ticks);
      return nominal >= 0 && nominal <= INT64_MAX ? static_cast<uint64_t>(nominal) : 0;
    };
    Seen seen = event.seen();
    seen.is_on_named_track = true;
    seen.track = track;
    observer->span(seen, {wire::SpanPlace::kHost, 0, wire::Clock::kMonotonic, time(times.start),
                          time(times.end)});
  }
}

int begin_named(Lane lane, const Label& label, std::string_view name, Arguments arguments) {
  return static_cast<int>(
             begin_annotation(lane, {&label, 0, name, {}, arguments}, Pairing::kByDepth)) -
         1;
}

int end(Lane lane, Arguments arguments) {
  if (arguments.empty()) return end_range(lane, 0, nullptr);
  const Event how{.label = &kPlainEnd, .arguments = arguments};
  return end_range(lane, 0, &how);
}

void mark_named(Lane lane, const Label& label, std::string_view name, Arguments arguments) {
  mark(lane, {&label, 0, name, {}, arguments});
}

uint64_t start_named(const Label& label, std::string_view name, Arguments arguments) {
  return start({&label, 0, name, {}, arguments});
}

int begin(Lane lane, const Label& label, Values values) {
  const Event event = event_of(label, values);
  const uint32_t depth =
      is_observed() ? push_and_watch(lane, event, true, {}) : push(Writing(lane), event, true);
  return static_cast<int>(depth) - 1;
}

int end_with(Lane lane, const Label& label, Values values) {
  const Event how = event_of(label, values);
  return end_range(lane, 0, &how);
}

void span(const Label& label, const wire::SpanPlace& place, Values values, std::string_view name,
          Arguments arguments) {
  std::array<uint64_t, wire::kSpanPlaceWords + wire::kMaxValues> words;  // NOLINT: filled as used
  std::memcpy(words.data(), &place, sizeof place);
  std::ranges::copy(values, words.begin() + wire::kSpanPlaceWords);
  if (name.empty() && !arguments.empty()) name = label.name;
  write_note(Op::kSpan,
             {&label, 0, name, {words.data(), wire::kSpanPlaceWords + values.size()}, arguments});
  if (const Observer* observer = the_observer) {
    observer->span({&label, name.empty() ? label.name : name, values, arguments}, place);
  }
}

bool is_observed() { return the_observer.load(std::memory_order_relaxed) != nullptr; }

void observe(const Observer& observer) { the_observer = &observer; }

}  // namespace weft::probe
