// NVTX's payload extension, declared here for the same reason as abi.hpp, and checked the same way.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::nvtx {

struct PayloadData {
  static constexpr size_t kUnstatedSize = SIZE_MAX;

  uint64_t type;
  size_t size;
  const void* data;
};

// The ids of predefined types.
enum class EntryType : uint64_t {
  kChar = 1,
  kUnsignedChar,
  kShort,
  kUnsignedShort,
  kInt,
  kUnsignedInt,
  kLong,
  kUnsignedLong,
  kLongLong,
  kUnsignedLongLong,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kLongDouble,
  kSize,
  kAddress,
  kWideChar,
  kChar8,
  kChar16,
  kChar32,
  kByte = 32,
  kInt128,
  kUint128,
  kFloat16 = 42,
  kFloat32,
  kFloat64,
  kFloat128,
  kBrainFloat16 = 50,
  kTensorFloat32 = 52,
  kCategory = 68,
  kColor,
  kScope,
  kProcess32,
  kProcess64,
  kThread32,
  kThread64,
  kString,
  kStringUtf8,
  kStringUtf16,
  kStringUtf32,
  kRegisteredString = 80,
};
// A program chooses the ids of its types from between these, and a tool from the second on.
inline constexpr uint64_t kFirstStaticId = 1U << 24;
inline constexpr uint64_t kFirstDynamicId = uint64_t{1} << 32;

struct EntryDescription {
  static constexpr uint64_t kPointer = 1U << 1;
  static constexpr uint64_t kOffsetFromBase = 1U << 2;
  static constexpr uint64_t kOffsetFromHere = 1U << 3;
  static constexpr uint64_t kFixedArray = 1U << 4;
  static constexpr uint64_t kZeroTerminated = 2U << 4;
  static constexpr uint64_t kLengthInEntry = 3U << 4;
  static constexpr uint64_t kLengthInPayload = 4U << 4;
  static constexpr uint64_t kArrayBits = 7U << 4;
  static constexpr uint64_t kDeepCopy = 1U << 8;
  static constexpr uint64_t kHidden = 1U << 9;
  static constexpr uint64_t kMessage = 1U << 10;

  uint64_t flags;
  uint64_t type;
  const char* name;
  const char* description;
  uint64_t detail;  // A length, or the index of what holds a length or selects a union's member.
  uint64_t offset;  // 0 means after the entry before.
  const void* semantics;
  const void* reserved;
};

enum class Layout : uint64_t { kStatic = 1, kDynamic, kUnion, kUnionWithSelector };

// Later versions add fields to the ends of these two.
struct SchemaDescription {
  static constexpr uint64_t kHasFlags = 1U << 3;
  static constexpr uint64_t kHasSize = 1U << 6;
  static constexpr uint64_t kHasPacking = 1U << 7;
  static constexpr uint64_t kHasId = 1U << 8;

  static constexpr uint64_t kDeepCopy = 1U << 1;

  uint64_t present;
  const char* name;
  Layout layout;
  uint64_t flags;
  const EntryDescription* entries;
  size_t entry_count;
  size_t size;
  size_t packing;
  uint64_t id;
};

struct EnumeratorDescription {
  const char* name;
  uint64_t value;
  int8_t is_flag;
};

struct EnumDescription {
  static constexpr uint64_t kHasSize = 1U << 4;
  static constexpr uint64_t kHasId = 1U << 5;

  uint64_t present;
  const char* name;
  const EnumeratorDescription* entries;
  size_t entry_count;
  size_t size;
  uint64_t id;
};

}  // namespace weft::nvtx
