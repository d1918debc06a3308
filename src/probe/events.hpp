// The general way of each event, for the public headers (annotations.cpp) and for adapters
// (probe.hpp). It decides whether the event is recorded, writes it and tells the observer.
#pragma once

#include "probe/categories.hpp"
#include "probe/event_writing.hpp"

namespace weft::probe {

// A scope knows by itself whether it began, so one that is not recorded needs no end.
enum class Pairing : bool { kByToken, kByDepth };

// Returns the new depth, or 0 if the range will not need an end.
uint32_t begin_annotation(Lane lane, const Event& event, Pairing pairing);
// Closes the range at that depth, or with 0 the innermost. `how` is null for a plain end.
int end_range(Lane lane, uint32_t depth, const Event* how);

void mark(Lane lane, const Event& event);
uint64_t start(const Event& event);
void start_by_name(const Event& event);
void stop_by_name(std::string_view name);
void span_on_track(std::string_view track, const wire::TrackSpan& times, const Event& event);

}  // namespace weft::probe
