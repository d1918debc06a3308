// Amounts as users type them: a number and a unit in any letter case, with or without a space.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

// Each gives nothing if the unit is not one of its own, and throws an Error if there is no number,
// or one that is negative or too large.

// ns, us, ms, s, min, h or d. A bare number is seconds.
std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);
// B, kB, MB, GB or TB, or KiB and its like.
std::optional<uint64_t> parse_bytes(std::string_view text);

// Digits and nothing else.
std::optional<uint64_t> parse_count(std::string_view text);

}  // namespace weft
