// Turns NVTX payloads into typed arguments. It reads only within the payloads' stated sizes, unless
// a schema asks for a deep copy. Whatever doesn't fit there or isn't understood is left out.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "adapters/nvtx/abi.hpp"
#include "adapters/nvtx/payload_abi.hpp"
#include "probe/probe.hpp"

namespace weft::nvtx {

// Its texts lie in itself or in the payloads.
class DecodedPayloads {
 public:
  // An array gives this many elements, and its length if it has more.
  static constexpr uint64_t kMostElements = 8;

  DecodedPayloads() {}  // NOLINT(modernize-use-equals-default): the arrays are filled as used.
  DecodedPayloads(const DecodedPayloads&) = delete;
  DecodedPayloads& operator=(const DecodedPayloads&) = delete;

  [[nodiscard]] probe::Arguments arguments() const { return {arguments_, count_}; }

  void add(const probe::Argument& argument) {
    if (count_ < std::size(arguments_)) std::construct_at(&arguments_[count_++], argument);
  }

  // A text is written at the start of the spare room, and then kept.
  std::span<char> spare_room() { return std::span(text_).subspan(text_used_); }
  std::string_view keep(size_t bytes) {
    return {text_.data() + std::exchange(text_used_, text_used_ + bytes), bytes};
  }

  std::optional<std::string_view> message;
  std::optional<uint32_t> category;

 private:
  union {
    // More than an event keeps, so that the probe counts those that it leaves out.
    probe::Argument arguments_[2 * wire::kMaxValues];
  };
  size_t count_ = 0;
  std::array<char, 4096> text_;
  size_t text_used_ = 0;
};

// `domain` is the one that their types were registered with.
void decode(const void* domain, const PayloadData* payloads, size_t count, DecodedPayloads& out);
void decode_attached(const void* domain, const EventAttributes& attributes, DecodedPayloads& out);

}  // namespace weft::nvtx
