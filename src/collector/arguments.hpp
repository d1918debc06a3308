#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/block_builders.hpp"

namespace weft::collector {

// The attributes that came with one event, beyond those of its label.
struct Arguments {
  std::string keys;              // For each, a byte of ValueType plus one, its name and a zero.
  std::vector<uint64_t> values;  // That of a text is its length.
  std::string text;

  // Takes the parts of a kArguments record. Returns false if they make no sense.
  bool read(std::span<const uint64_t> given_values, std::string_view given_text);
  void append(const Arguments& more);
  void clear();

  [[nodiscard]] bool empty() const { return values.empty(); }
  [[nodiscard]] trace::Attributes attributes() const { return {values, text}; }
  [[nodiscard]] size_t bytes() const { return (8 * values.size()) + text.size(); }
};

// Returns the text up to the next zero byte, and moves past that.
std::string_view take_field(std::string_view& text);

}  // namespace weft::collector
