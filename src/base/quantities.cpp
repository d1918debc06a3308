#include "base/quantities.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr auto kTimeUnits = std::to_array<Unit>({{"", 1e9},
                                                 {"ns", 1},
                                                 {"us", 1e3},
                                                 {"µs", 1e3},
                                                 {"ms", 1e6},
                                                 {"s", 1e9},
                                                 {"sec", 1e9},
                                                 {"m", 60e9},
                                                 {"min", 60e9},
                                                 {"h", 3600e9},
                                                 {"d", 86400e9}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"b", 1},
                                                 {"k", 1e3},
                                                 {"kb", 1e3},
                                                 {"mb", 1e6},
                                                 {"g", 1e9},
                                                 {"gb", 1e9},
                                                 {"tb", 1e12},
                                                 {"kib", 0x1p10},
                                                 {"mib", 0x1p20},
                                                 {"gib", 0x1p30},
                                                 {"tib", 0x1p40}});

// About a century in nanoseconds, so that sums of a few can't overflow.
constexpr double kLargest = 3e18;

std::optional<int64_t> parse(std::string_view text, std::span<const Unit> units) {
  const std::string_view bare = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(bare.begin(), bare.end(), number);
  if (error == std::errc::invalid_argument || std::isnan(number)) {
    throw Error("'{}' is not a number", text);
  }
  const auto unit = std::ranges::find(units, lower_case(trimmed({end, bare.end()})), &Unit::name);
  if (unit == units.end()) return std::nullopt;
  if (bare.starts_with('-')) throw Error("'{}' is negative", text);
  if (error != std::errc() || number * unit->size > kLargest)
    throw Error("'{}' is too large", text);
  return std::llround(number * unit->size);
}

}  // namespace

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto nanos = parse(text, kTimeUnits);
  return nanos ? std::optional(std::chrono::nanoseconds(*nanos)) : std::nullopt;
}

std::optional<uint64_t> parse_bytes(std::string_view text) { return parse(text, kSizeUnits); }

std::optional<uint64_t> parse_count(std::string_view text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() ? std::optional(count) : std::nullopt;
}

}  // namespace weft
