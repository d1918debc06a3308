#include "cli/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace weft::cli {
namespace {

// Three significant digits, in the largest unit that leaves one before the point.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() ? 0 : int{value < 99.95} + int{value < 9.995};
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string format_duration(int64_t nanos) {
  if (nanos >= 1000'000'000'000) {
    const double minutes = static_cast<double>(nanos) / 60e9;
    return minutes < 99.95 ? fmt::format("{:.1f} min", minutes)
                           : fmt::format("{:.2f} h", minutes / 60);
  }
  return scaled(static_cast<double>(nanos), {"ns", "us", "ms", "s"});
}

std::string format_bytes(uint64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string format_count(int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_real(double real) {
  if (std::isnan(real)) return "nan";
  const bool is_large = std::abs(real) >= 1e5 && std::abs(real) < 1e15;
  return is_large || (real == std::trunc(real) && std::abs(real) < 1e5)
             ? format_count(std::llround(real))
             : fmt::format("{:.6g}", real);
}

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(static_cast<int64_t>(count)), count == 1 ? one : many);
}

}  // namespace weft::cli
