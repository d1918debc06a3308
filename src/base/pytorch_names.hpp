#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/vocabulary.hpp"

namespace weft {

// PyTorch writes ids into the names of its ranges: "aten::copy_, seq = 7, op_id = 993182" and
// "ProfilerStep#12". Taken out and kept as attributes, they let such ranges group under one name.
struct PyTorchName {
  struct Field {
    std::string_view key;
    ValueType type;
  };
  // In the order in which PyTorch writes them.
  static constexpr std::array<Field, 5> kFields = {{{"step", ValueType::kUnsigned},
                                                    {"seq", ValueType::kUnsigned},
                                                    {"op_id", ValueType::kUnsigned},
                                                    {"sizes", ValueType::kText},
                                                    {"input_op_ids", ValueType::kText}}};

  std::string_view name;
  uint32_t present = 0;                           // A bit for each of kFields.
  std::array<uint64_t, kFields.size()> values{};  // Of those present; for a text, its length.
  size_t count = 0;
  std::string text;
};

// Returns nothing for any other name, and so for one that only starts like PyTorch's.
std::optional<PyTorchName> parse_pytorch_name(std::string_view full);

}  // namespace weft
