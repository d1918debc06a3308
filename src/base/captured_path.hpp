// The attribute by which replayed device work names the ranges that it was captured in, outermost
// first: "decode > [attention] scores". A category other than "user" stands in brackets, and a
// backslash keeps the character after it from being read as any of that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

inline constexpr std::string_view kCapturedInKey = "captured_in";

struct PathStep {
  std::string category = "user";
  std::string name;
  bool operator==(const PathStep&) const = default;
};

inline std::string format_captured_path(const std::vector<PathStep>& steps) {
  std::string path;
  for (const PathStep& step : steps) {
    if (&step != steps.data()) path += " > ";
    if (step.category != PathStep().category) {
      path += '[';
      for (const char c : step.category) path.append(c == ']' || c == '\\' ? 1 : 0, '\\') += c;
      path += "] ";
    }
    for (size_t at = 0; at < step.name.size(); ++at) {
      const char c = step.name[at];
      const bool has_meaning =
          c == '\\' || (at == 0 ? c == '[' : c == '>' && step.name[at - 1] == ' ');
      path.append(has_meaning ? 1 : 0, '\\') += c;
    }
  }
  return path;
}

// Any text is some path.
inline std::vector<PathStep> parse_captured_path(std::string_view path) {
  bool has_more = true;
  const auto take_until = [&](std::string_view end) {
    std::string text;
    for (; !path.empty() && !path.starts_with(end); path.remove_prefix(1)) {
      if (path.size() > 1 && path.front() == '\\') path.remove_prefix(1);
      text += path.front();
    }
    has_more = !path.empty();
    if (has_more) path.remove_prefix(end.size());
    return text;
  };
  std::vector<PathStep> steps;
  while (has_more) {
    PathStep& step = steps.emplace_back();
    if (path.starts_with('[')) {
      path.remove_prefix(1);
      step.category = take_until("] ");
    }
    step.name = take_until(" > ");
  }
  return steps;
}

}  // namespace weft
