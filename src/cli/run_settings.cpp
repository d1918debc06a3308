#include "cli/run_settings.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/metrics.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/tool_check.hpp"
#include "wire/text.hpp"

namespace weft::cli {
namespace {

using collector::RecordOptions;
using Texts = std::vector<std::string>;

constexpr size_t kMaxFilters = 64;  // The bits of Control::filters_met.
constexpr auto kOwnCategories = std::to_array<std::string_view>(
    {"*",       "user",   "kernel", "copy", "memset",   "graph",  "alloc",
     "scratch", "cuda",   "hip",    "hsa",  "opencl",   "sycl",   "mpi",
     "nccl",    "openmp", "kokkos", "os",   "function", "python", "torch"});

template <size_t kBytes>
Texts texts_of(const wire::TextList<kBytes>& list) {
  Texts texts;
  wire::for_each_text(list, [&](std::string_view text) { texts.emplace_back(text); });
  return texts;
}

template <size_t kBytes>
void store(const Texts& texts, wire::TextList<kBytes>& list) {
  std::string joined;
  for (const std::string& text : texts) joined.append(text).push_back('\0');
  if (joined.size() >= kBytes) throw Error("the names may take {} bytes in all", kBytes - 1);
  list = {};
  std::ranges::copy(joined, list.begin());
}

void add_filters(char sign, const std::string& list, wire::Settings& settings) {
  Texts filters = texts_of(settings.categories);
  for (const std::string_view word : words_of(list, ",;\n")) {
    const std::string name = lower_case(word) == "all" ? "*" : lower_case(word);
    if (std::ranges::count(filters, (sign == '+' ? '-' : '+') + name) > 0) {
      throw Error("'{}' is both added and left out", word);
    }
    filters.push_back(sign + name);
  }
  if (filters.size() > kMaxFilters) throw Error("there may be {} names in all", kMaxFilters);
  // The more exactly a name fits, the later it comes, and so it decides.
  std::ranges::stable_sort(filters, {}, [](const std::string& filter) {
    return filter.ends_with('*') ? filter.size() : SIZE_MAX;
  });
  store(filters, settings.categories);
}

// Names may hold colons themselves, as in "aten::mm".
std::pair<std::string_view, std::string_view> split_at_last_colon(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.substr(0, colon).ends_with(':')) return {text, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

void keep_at_most(std::string_view text, collector::Keep& keep) {
  const std::string amount = lower_case(trimmed(text));
  const auto time = parse_duration(text);
  const auto bytes = parse_bytes(text);
  if (time && amount.ends_with('m'))
    throw Error("'{}' could be minutes or megabytes; write min or MB", text);
  if ((!time && !bytes) || std::isdigit(static_cast<unsigned char>(amount.back())) != 0) {
    throw Error("it takes a time such as 30s or a size such as 500MB, not '{}'", text);
  }
  if (bytes == 0U || time == std::chrono::nanoseconds(0))
    throw Error("'{}' would keep nothing", text);
  if (time) keep.time = time;
  if (bytes) keep.bytes = bytes;
}

}  // namespace

void add_categories(const std::string& text, RecordOptions& options) {
  add_filters('+', text, options.settings);
}

void leave_out_categories(const std::string& text, RecordOptions& options) {
  add_filters('-', text, options.settings);
}

void add_window(const std::string& text, RecordOptions& options) {
  collector::add_windows(text, options.steering.windows);
}

void set_capture_range(const std::string& text, RecordOptions& options) {
  wire::CaptureRange range{.first = 1, .last = UINT64_MAX};
  if (options.settings.capture_range.first != 0) throw Error("a run can have only one");
  auto [name, instances] = split_at_last_colon(text);
  if (instances.empty() ||
      instances.find_first_not_of("0123456789-,. ") != std::string_view::npos) {
    name = text;
  } else {
    const size_t dash = instances.find('-');
    const std::string_view last = instances.substr(dash + 1);  // All of it if there is no dash.
    range.first = parse_count(instances.substr(0, dash)).value_or(0);
    if (!last.empty()) range.last = parse_count(last).value_or(0);
    if (range.first == 0 || range.last < range.first) {
      throw Error("'{}' is not FIRST, FIRST-LAST or FIRST-, counted from 1", instances);
    }
  }
  if (name.empty()) throw Error("it takes NAME[:FIRST[-LAST]]");
  store({std::string(name)}, range.name);
  options.settings.capture_range = range;
}

void add_metrics(const std::string& text, RecordOptions& options) {
  options.settings.metrics |= parse_metrics(text);
}

void add_keep(const std::string& text, RecordOptions& options) {
  const std::vector<std::string_view> amounts = words_of(text, ";");
  if (amounts.empty()) throw Error("it takes a time such as 30s or a size such as 500MB");
  for (const std::string_view amount : amounts) keep_at_most(amount, options.keep);
}

void set_most_snapshots(const std::string& text, RecordOptions& options) {
  const auto count = parse_count(text);
  if (!count) throw Error("it takes a whole number, not '{}'", text);
  options.most_snapshots = std::min<uint64_t>(*count, UINT32_MAX);
}

void add_range_limit(const std::string& text, RecordOptions& options) {
  // A name may hold spaces and commas too, so only one that follows a duration ends an entry.
  std::string_view rest = trimmed(text);
  for (size_t end = 0; end != std::string_view::npos;) {
    end = rest.find_first_of(",; ", end + 1);
    const auto [name, time] = split_at_last_colon(rest.substr(0, end));
    // A bare number may have its unit after a space.
    const bool is_last = end == std::string_view::npos;
    const bool is_whole =
        !time.empty() &&
        (is_last || rest[end] != ' ' || std::isalpha(static_cast<unsigned char>(time.back())) != 0);
    const bool is_number = trimmed(time).find_first_of("-.0123456789") == 0;
    const auto duration =
        !name.empty() && is_whole && is_number ? parse_duration(time) : std::nullopt;
    if (!duration) continue;
    options.steering.range_limits.push_back({std::string(name), *duration});
    if (is_last) return;
    rest.remove_prefix(std::min(rest.find_first_not_of(",; ", end), rest.size()));
    if (rest.empty()) return;
    end = 0;
  }
  throw Error("it takes NAME:DURATION, such as request:200ms, not '{}'", text);
}

void add_tools(const std::string& text, RecordOptions& options) {
  if (text.find(':') != std::string::npos && !std::filesystem::exists(text)) {
    for (const std::string_view path : words_of(text, ":")) add_tools(std::string(path), options);
    return;
  }
  open_file(text, O_RDONLY);
  if (!std::filesystem::is_regular_file(text)) throw Error("'{}' is not a file", text);
  Texts tools = texts_of(options.settings.tools);
  const std::string path = std::filesystem::canonical(text);
  check_tool(path);
  if (std::ranges::count(tools, path) == 0) tools.push_back(path);
  store(tools, options.settings.tools);
}

void settle(RecordOptions& options) {
  collector::Steering& steering = options.steering;
  // Those start paused by themselves, and nothing would resume a run that was paused twice over.
  if (!steering.windows.empty() || options.settings.capture_range.first != 0) {
    steering.starts_paused = false;
  }
  steering.snapshots_crashes = options.keep.time || options.keep.bytes;
}

Texts names_not_met(const RecordOptions& options, const collector::NamesMet& met) {
  Texts notes;
  for (uint64_t bits = met.filters;
       const std::string& filter : texts_of(options.settings.categories)) {
    const std::string name = filter.substr(1);
    if ((bits & 1) == 0 && std::ranges::count(kOwnCategories, name) == 0) {
      notes.push_back(fmt::format("the program used no category '{}'", name));
    }
    bits >>= 1;
  }
  const wire::CaptureRange& range = options.settings.capture_range;
  if (met.capture_instances < range.first) {
    notes.push_back(
        met.capture_instances == 0
            ? fmt::format("--capture-range: the program had no range '{}'", range.name.data())
            : fmt::format("--capture-range: no process got past instance {} of '{}'",
                          met.capture_instances, range.name.data()));
  }
  for (const collector::RangeLimit& limit : options.steering.range_limits) {
    if (!met.limited_ranges.contains(limit.name)) {
      notes.push_back(fmt::format("--snapshot-on: no range '{}' was recorded", limit.name));
    }
  }
  return notes;
}

}  // namespace weft::cli
