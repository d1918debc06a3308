#pragma once

#include <memory>
#include <memory_resource>
#include <string_view>

namespace weft {

// Keeps many small strings, packed, at addresses that never change.
class TextStore {
 public:
  std::string_view keep(std::string_view text) {
    auto* copy = static_cast<char*>(memory_->allocate(text.size(), 1));
    text.copy(copy, text.size());
    return {copy, text.size()};
  }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace weft
