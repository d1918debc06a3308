#include "collector/clocks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "wire/ticks.hpp"

namespace weft::collector {
namespace {

using trace::Anchor;
using trace::Nanos;

constexpr Nanos kSecond = 1'000'000'000;
constexpr Nanos kSlack = 3600 * kSecond;  // The collector may be stopped during a drain.
constexpr uint64_t kLatestTime = uint64_t{1} << 61;

// A foreign clock is stored as the time that it would be if the clock didn't drift. So its first
// anchor is enough to place it, and later ones only correct that.
std::optional<trace::Ticks> nominal_ticks(const wire::ForeignClock& clock, uint64_t reading) {
  const long double time = clock.nominal_time(reading);
  return time >= 0 && time <= kLatestTime
             ? std::optional(static_cast<trace::Ticks>(std::llround(time)))
             : std::nullopt;
}

// Reads a clock between two readings of the host's, and keeps the tightest of several tries.
template <class Read>
Anchor bracket(trace::ClockId clock, Read read) {
  Anchor best{.clock = clock, .error = INT64_MAX};
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Nanos before = host_time();
    const trace::Ticks ticks = read();
    const Nanos half = (host_time() - before) / 2;
    if (half < best.error) best = {clock, ticks, before + half, half};
  }
  return best;
}

}  // namespace

Nanos host_time() { return static_cast<Nanos>(wire::read_clock(CLOCK_BOOTTIME)); }

bool cycle_counter_is_usable() {
  return read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
         std::string(wire::kCycleCounterSource) + "\n";
}

Clocks::Clocks(trace::Writer& writer, bool use_cycle_counter)
    : writer_(&writer),
      use_cycle_counter_(use_cycle_counter),
      first_(bracket(kProbeClock, [=] { return wire::read_ticks(use_cycle_counter); })) {
  last_anchor_ = first_.time;
  if (!use_cycle_counter)
    writer.put(Anchor{kProbeClock, first_.ticks, static_cast<Nanos>(first_.ticks)});
  update();
}

void Clocks::update(bool is_last) {
  const trace::Ticks realtime = follow(realtime_).ticks;
  earliest_realtime_ = std::min(earliest_realtime_, realtime);
  latest_realtime_ = std::max(latest_realtime_, realtime);
  latest_time_ = follow(monotonic_).time;

  ticks_ = wire::read_ticks(use_cycle_counter_);
  const Nanos now = host_time();
  if (!use_cycle_counter_ || (now < next_anchor_ && !is_last)) return;
  const Anchor anchor = bracket(kProbeClock, wire::read_cycle_counter);
  writer_->put(anchor);
  if (anchor.ticks > first_.ticks) {
    nanos_per_tick_ = static_cast<double>(anchor.time - first_.time) /
                      static_cast<double>(anchor.ticks - first_.ticks);
  }
  // If the collector is killed, times past the last anchor rest on the rate between the last two.
  // So those are never much closer together than the stretch that they have to cover.
  next_anchor_ = now + std::min(kSecond, 2 * (now - std::exchange(last_anchor_, now)));
}

// Returns a reading of it.
Anchor Clocks::follow(SystemClock& clock) {
  Anchor now = bracket(kProbeClock, [&] { return wire::read_clock(clock.source); });
  const Anchor& last = clock.anchor;
  if (last.clock != kProbeClock) {
    const Nanos moved = static_cast<Nanos>(now.ticks - last.ticks) - (now.time - last.time);
    if (std::abs(moved) <= 2000 + now.error + last.error) return now;
    if (clock.steps == kIdsOfASystemClock - 2) return now;
    ++clock.steps;
  }
  now.clock = static_cast<trace::ClockId>(clock.first_id + clock.steps);
  writer_->put(clock.anchor = now);
  return now;
}

bool Clocks::is_possible(const wire::SpanPlace& span) const {
  if (span.start == 0 || span.end < span.start) return false;
  if (span.clock == wire::Clock::kMonotonic) {
    return host_time_of(span.start) + kSecond >= first_.time &&
           host_time_of(span.end) <= latest_time_ + kSlack;
  }
  return span.clock != wire::Clock::kRealtime ||
         (span.start + kSecond >= earliest_realtime_ && span.end <= latest_realtime_ + kSlack);
}

std::optional<Clocks::Times> Clocks::place(const wire::TrackSpan& span) {
  const std::scoped_lock lock(foreign_mutex_);
  const Anchor* near = span.clock.id == 0 ? &monotonic_.anchor : latest_anchor(span.clock);
  const auto start = nominal_ticks(span.clock, span.start);
  const auto end = nominal_ticks(span.clock, span.end);
  if (near == nullptr || !start || !end || *end < *start) return std::nullopt;
  const auto about = [&](trace::Ticks ticks) {
    return near->time + static_cast<Nanos>(ticks - near->ticks);
  };
  if (about(*start) < first_.time || about(*end) > latest_time_ + kSlack) return std::nullopt;
  return Times{near->clock, *start, *end};
}

void Clocks::synchronise(const wire::ForeignClock& clock, uint64_t ticks, uint64_t time) {
  const std::scoped_lock lock(foreign_mutex_);
  Anchor* latest = latest_anchor(clock);
  const auto nominal = nominal_ticks(clock, ticks);
  if (latest == nullptr || !nominal || time > kLatestTime) return;
  const Anchor anchor = foreign_anchor(latest->clock, *nominal, time);
  // Readings that are closer together say more about their jitter than about the drift.
  if (anchor.ticks > latest->ticks && anchor.time >= latest->time + (kSecond / 1000)) {
    writer_->put(*latest = anchor);
  }
}

Anchor Clocks::foreign_anchor(trace::ClockId clock, trace::Ticks ticks, uint64_t time) const {
  return {clock, ticks, host_time_of(time), monotonic_.anchor.error};
}

Nanos Clocks::host_time_of(uint64_t monotonic) const {
  return monotonic_.anchor.time +
         static_cast<Nanos>(std::min(monotonic, kLatestTime) - monotonic_.anchor.ticks);
}

// Null for a clock that makes no sense, or if the ids have run out.
Anchor* Clocks::latest_anchor(const wire::ForeignClock& clock) {
  if (const auto known = foreign_.find(clock.id); known != foreign_.end()) return &known->second;
  const size_t id = kFirstForeignId + foreign_.size();
  if (id > UINT16_MAX || clock.time > kLatestTime || !(clock.ticks_per_second > 0)) return nullptr;
  Anchor& first = foreign_[clock.id] =
      foreign_anchor(static_cast<trace::ClockId>(id), clock.time, clock.time);
  writer_->put(first);
  return &first;
}

}  // namespace weft::collector
