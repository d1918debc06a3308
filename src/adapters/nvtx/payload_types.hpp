// The types of NVTX payloads: the predefined ones, and lasting copies of those that a program
// registers. Equal descriptions share one copy, so registering in a loop takes no more memory.
#pragma once

#include <optional>
#include <span>

#include "adapters/nvtx/payload_abi.hpp"

namespace weft::nvtx {

enum class Kind : uint64_t {
  kOpaque,  // Raw bytes, colours, and whatever is unknown. It is stepped over.
  kSigned,
  kUnsigned,
  kReal,
  kBrainFloat,
  kAddress,
  kCategory,
  kString,  // Its size is that of a code unit.
  kRegisteredString,
  kEnum,
  kStruct,
  kUnion,
};

struct Type;

enum class Extent : uint32_t { kOne, kFixed, kZeroTerminated, kLengthInField, kLengthInPayload };
enum class Storage : uint16_t { kEmbedded, kPointer, kDeepCopy, kOffsetFromBase, kOffsetFromHere };
enum class Use : uint16_t { kArgument, kHidden, kMessage };

struct Field {
  static constexpr uint64_t kAfterPrevious = UINT64_MAX;

  const char* name;  // Null if it has none.
  const Type* type;
  uint64_t detail;  // As in EntryDescription.
  uint64_t offset;
  uint64_t alignment;
  Extent extent;
  Storage storage;
  Use use;

  // The bytes that it takes in its struct, unless that depends on the payload or is unknown.
  [[nodiscard]] std::optional<uint64_t> size() const;
};

struct Enumerator {
  const char* name;
  uint64_t value;
  uint64_t is_flag;
};

struct Type {
  // Sizes and offsets stay below this, so that their sums and products can't overflow.
  static constexpr uint64_t kTooLarge = uint64_t{1} << 31;
  // The decoder's stack grows with each of these.
  static constexpr size_t kMostFields = 128;
  static constexpr uint64_t kMostDepth = 6;

  Kind kind = Kind::kOpaque;
  uint64_t size = 0;       // 0 if it varies, or is unknown.
  uint64_t alignment = 0;  // 0 if nothing can be said of where it starts or ends.
  uint64_t depth = 0;
  const void* members = nullptr;
  size_t member_count = 0;

  [[nodiscard]] std::span<const Field> fields() const {
    return {static_cast<const Field*>(members), member_count};
  }
  [[nodiscard]] std::span<const Enumerator> enumerators() const {
    return {static_cast<const Enumerator*>(members), member_count};
  }
};

constexpr uint64_t round_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// These return the type's id, or 0 if it can't be kept.
uint64_t register_type(const void* domain, const SchemaDescription& schema);
uint64_t register_type(const void* domain, const EnumDescription& enumeration);

// An id that means nothing gives an opaque type.
const Type& type_with_id(const void* domain, uint64_t id);

}  // namespace weft::nvtx
