#include "collector/arguments.hpp"

#include "wire/records.hpp"

namespace weft::collector {

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

bool Arguments::read(std::span<const uint64_t> given_values, std::string_view given_text) {
  if (given_values.size() > wire::kMaxValues) return false;
  // Copied first, since the program can change what is in the arena after it was checked.
  values.assign(given_values.begin(), given_values.end());
  keys = given_text;
  std::string_view rest = keys;
  uint64_t text_bytes = 0;
  for (const uint64_t value : values) {
    const std::string_view key = take_field(rest);
    const auto type = static_cast<ValueType>(key.empty() ? -1 : key[0] - 1);
    if (!is_for_users(type)) return false;
    if (type == ValueType::kText) text_bytes += std::min(value, wire::kMaxText + 1);
  }
  text = rest;
  keys.resize(keys.size() - rest.size());
  return text_bytes == text.size() && (keys.empty() || keys.back() == '\0');
}

void Arguments::append(const Arguments& more) {
  keys += more.keys;
  values.insert(values.end(), more.values.begin(), more.values.end());
  text += more.text;
}

void Arguments::clear() {
  // Each stream has one, so none keeps the memory of a long text.
  if (keys.capacity() > wire::kMaxRecordText) *this = {};
  keys.clear();
  values.clear();
  text.clear();
}

}  // namespace weft::collector
