// The part of NVTX's injection interface that Weft uses. It is the same in NVTX 2 and 3, and is
// declared here so that Weft needs no CUDA toolkit to record NVTX. A test checks it against
// NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::nvtx {

enum class MessageType : int32_t { kNone = 0, kAscii = 1, kWide = 2, kRegistered = 3 };

enum class PayloadType : int32_t {
  kNone = 0,
  kUint64,
  kInt64,
  kDouble,
  kUint32,
  kInt32,
  kFloat,
  kExtended = static_cast<int32_t>(0xdfbd0009),  // the address of an array of PayloadData
};

struct EventAttributes {
  uint16_t version;
  uint16_t size;
  uint32_t category;
  int32_t color_type;
  uint32_t color;
  PayloadType payload_type;
  int32_t payload_count;
  uint64_t payload;
  MessageType message_type;
  const void* message;
};

enum class Module : int { kCore = 1, kCudaDriver = 2, kCudaRuntime = 4, kDomains = 5 };

// Where each function is in its module's table.
enum class CoreCall : unsigned {
  kMarkEx = 1,
  kMarkA,
  kMarkW,
  kRangeStartEx,
  kRangeStartA,
  kRangeStartW,
  kRangeEnd,
  kRangePushEx,
  kRangePushA,
  kRangePushW,
  kRangePop,
  kNameCategoryA,
  kNameCategoryW,
  kNameOsThreadA,
  kNameOsThreadW,
};
enum class DomainCall : unsigned {
  kMarkEx = 1,
  kRangeStartEx,
  kRangeEnd,
  kRangePushEx,
  kRangePop,
  kNameCategoryA = 8,
  kNameCategoryW,
  kRegisterStringA,
  kRegisterStringW,
  kCreateA,
  kCreateW,
};
enum class CudaDriverCall : unsigned { kNameStreamA = 5, kNameStreamW };
enum class CudaRuntimeCall : unsigned { kNameStreamA = 3, kNameStreamW };

using Function = void (*)();

struct CallbackTables {
  static constexpr uint32_t kExportId = 1;

  size_t struct_size;
  // `last` is the highest index in the table.
  int (*get)(Module module, Function*** table, unsigned* last);
};

using GetExportTable = const void* (*)(uint32_t id);

// Each extension has slots of its own to fill.
struct ExtensionSegment {
  size_t id;
  size_t slot_count;
  Function* slots;
};
struct Extension {
  static constexpr uint16_t kPayloads = 2;

  uint16_t version;
  uint16_t size;
  uint16_t module;
  uint16_t compatibility;
  size_t segment_count;
  ExtensionSegment* segments;
};
enum class PayloadCall : unsigned {
  kRegisterSchema,
  kRegisterEnum,
  kMark,
  kRangePush,
  kRangePop,
  kRangeStart,
  kRangeEnd
};

}  // namespace weft::nvtx
