#include "base/pytorch_names.hpp"

#include <charconv>

namespace weft {
namespace {

constexpr std::string_view kStepPrefix = "ProfilerStep#";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_key(std::string_view& text, std::string_view key) {
  std::string_view rest = text;
  if (!take_prefix(rest, ", ") || !take_prefix(rest, key) || !take_prefix(rest, " = "))
    return false;
  text = rest;
  return true;
}

// The length of the bracketed list that the text starts with, or 0.
size_t list_length(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size() && text.starts_with('['); ++at) {
    depth += static_cast<int>(text[at] == '[') - static_cast<int>(text[at] == ']');
    if (depth == 0) return at + 1;
  }
  return 0;
}

bool take_value(std::string_view& text, size_t field, PyTorchName& parsed) {
  uint64_t& value = parsed.values[parsed.count++];
  parsed.present |= 1U << field;
  size_t length = 0;
  if (PyTorchName::kFields[field].type == ValueType::kText) {
    value = length = list_length(text);
    parsed.text += text.substr(0, length);
  } else if (const auto read = std::from_chars(text.begin(), text.end(), value);
             read.ec == std::errc()) {
    length = read.ptr - text.begin();
  }
  text.remove_prefix(length);
  return length > 0;
}

size_t start_of_suffix(std::string_view full) {
  for (size_t at = full.find(','); at != std::string_view::npos; at = full.find(',', at + 1)) {
    std::string_view rest = full.substr(at);
    if (take_key(rest, "seq") || take_key(rest, "op_id") || take_key(rest, "sizes")) return at;
  }
  return full.size();
}

}  // namespace

std::optional<PyTorchName> parse_pytorch_name(std::string_view full) {
  const bool is_step = full.starts_with(kStepPrefix);
  const size_t name_length = is_step ? kStepPrefix.size() - 1 : start_of_suffix(full);
  if (name_length == full.size()) return std::nullopt;

  PyTorchName parsed{.name = full.substr(0, name_length)};
  std::string_view rest = full.substr(is_step ? kStepPrefix.size() : name_length);
  if (is_step && !take_value(rest, 0, parsed)) return std::nullopt;
  for (size_t field = 1; field < PyTorchName::kFields.size(); ++field) {
    if (take_key(rest, PyTorchName::kFields[field].key) && !take_value(rest, field, parsed)) {
      return std::nullopt;
    }
  }
  if (!rest.empty()) return std::nullopt;
  return parsed;
}

}  // namespace weft
