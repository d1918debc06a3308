// Compiles only if Weft's copy of NVTX's interface agrees with NVIDIA's headers.
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "adapters/nvtx/abi.hpp"
#include "adapters/nvtx/payload_abi.hpp"

namespace weft::nvtx {

#define SAME(ours, theirs) static_assert(static_cast<int64_t>(ours) == static_cast<int64_t>(theirs))
#define SAME_FIELD(Ours, ours, Theirs, theirs)          \
  SAME(offsetof(Ours, ours), offsetof(Theirs, theirs)); \
  SAME(sizeof(Ours::ours), sizeof(Theirs::theirs))

SAME(sizeof(EventAttributes), sizeof(nvtxEventAttributes_t));
SAME_FIELD(EventAttributes, version, nvtxEventAttributes_t, version);
SAME_FIELD(EventAttributes, size, nvtxEventAttributes_t, size);
SAME_FIELD(EventAttributes, category, nvtxEventAttributes_t, category);
SAME_FIELD(EventAttributes, color_type, nvtxEventAttributes_t, colorType);
SAME_FIELD(EventAttributes, color, nvtxEventAttributes_t, color);
SAME_FIELD(EventAttributes, payload_type, nvtxEventAttributes_t, payloadType);
SAME_FIELD(EventAttributes, payload_count, nvtxEventAttributes_t, reserved0);
SAME_FIELD(EventAttributes, payload, nvtxEventAttributes_t, payload);
SAME_FIELD(EventAttributes, message_type, nvtxEventAttributes_t, messageType);
SAME_FIELD(EventAttributes, message, nvtxEventAttributes_t, message);

SAME(MessageType::kNone, NVTX_MESSAGE_UNKNOWN);
SAME(MessageType::kAscii, NVTX_MESSAGE_TYPE_ASCII);
SAME(MessageType::kWide, NVTX_MESSAGE_TYPE_UNICODE);
SAME(MessageType::kRegistered, NVTX_MESSAGE_TYPE_REGISTERED);

SAME(CallbackTables::kExportId, NVTX_ETID_CALLBACKS);
SAME_FIELD(CallbackTables, struct_size, NvtxExportTableCallbacks, struct_size);
SAME_FIELD(CallbackTables, get, NvtxExportTableCallbacks, GetModuleFunctionTable);

SAME(Module::kCore, NVTX_CB_MODULE_CORE);
SAME(CoreCall::kMarkEx, NVTX_CBID_CORE_MarkEx);
SAME(CoreCall::kMarkA, NVTX_CBID_CORE_MarkA);
SAME(CoreCall::kMarkW, NVTX_CBID_CORE_MarkW);
SAME(CoreCall::kRangeStartEx, NVTX_CBID_CORE_RangeStartEx);
SAME(CoreCall::kRangeStartA, NVTX_CBID_CORE_RangeStartA);
SAME(CoreCall::kRangeStartW, NVTX_CBID_CORE_RangeStartW);
SAME(CoreCall::kRangeEnd, NVTX_CBID_CORE_RangeEnd);
SAME(CoreCall::kRangePushEx, NVTX_CBID_CORE_RangePushEx);
SAME(CoreCall::kRangePushA, NVTX_CBID_CORE_RangePushA);
SAME(CoreCall::kRangePushW, NVTX_CBID_CORE_RangePushW);
SAME(CoreCall::kRangePop, NVTX_CBID_CORE_RangePop);
SAME(CoreCall::kNameCategoryA, NVTX_CBID_CORE_NameCategoryA);
SAME(CoreCall::kNameCategoryW, NVTX_CBID_CORE_NameCategoryW);
SAME(CoreCall::kNameOsThreadA, NVTX_CBID_CORE_NameOsThreadA);
SAME(CoreCall::kNameOsThreadW, NVTX_CBID_CORE_NameOsThreadW);

SAME(Module::kDomains, NVTX_CB_MODULE_CORE2);
SAME(DomainCall::kMarkEx, NVTX_CBID_CORE2_DomainMarkEx);
SAME(DomainCall::kRangeStartEx, NVTX_CBID_CORE2_DomainRangeStartEx);
SAME(DomainCall::kRangeEnd, NVTX_CBID_CORE2_DomainRangeEnd);
SAME(DomainCall::kRangePushEx, NVTX_CBID_CORE2_DomainRangePushEx);
SAME(DomainCall::kRangePop, NVTX_CBID_CORE2_DomainRangePop);
SAME(DomainCall::kNameCategoryA, NVTX_CBID_CORE2_DomainNameCategoryA);
SAME(DomainCall::kNameCategoryW, NVTX_CBID_CORE2_DomainNameCategoryW);
SAME(DomainCall::kRegisterStringA, NVTX_CBID_CORE2_DomainRegisterStringA);
SAME(DomainCall::kRegisterStringW, NVTX_CBID_CORE2_DomainRegisterStringW);
SAME(DomainCall::kCreateA, NVTX_CBID_CORE2_DomainCreateA);
SAME(DomainCall::kCreateW, NVTX_CBID_CORE2_DomainCreateW);

SAME(Module::kCudaDriver, NVTX_CB_MODULE_CUDA);
SAME(CudaDriverCall::kNameStreamA, NVTX_CBID_CUDA_NameCuStreamA);
SAME(CudaDriverCall::kNameStreamW, NVTX_CBID_CUDA_NameCuStreamW);

SAME(Module::kCudaRuntime, NVTX_CB_MODULE_CUDART);
SAME(CudaRuntimeCall::kNameStreamA, NVTX_CBID_CUDART_NameCudaStreamA);
SAME(CudaRuntimeCall::kNameStreamW, NVTX_CBID_CUDART_NameCudaStreamW);

SAME_FIELD(Extension, module, nvtxExtModuleInfo_t, moduleId);
SAME_FIELD(Extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
SAME_FIELD(Extension, segments, nvtxExtModuleInfo_t, segments);
SAME(sizeof(ExtensionSegment), sizeof(nvtxExtModuleSegment_t));
SAME_FIELD(ExtensionSegment, slot_count, nvtxExtModuleSegment_t, slotCount);
SAME_FIELD(ExtensionSegment, slots, nvtxExtModuleSegment_t, functionSlots);
SAME(Extension::kPayloads, NVTX_EXT_PAYLOAD_MODULEID);
SAME(PayloadCall::kRegisterSchema, NVTX3EXT_CBID_nvtxPayloadSchemaRegister);
SAME(PayloadCall::kRegisterEnum, NVTX3EXT_CBID_nvtxPayloadEnumRegister);
SAME(PayloadCall::kMark, NVTX3EXT_CBID_nvtxMarkPayload);
SAME(PayloadCall::kRangePush, NVTX3EXT_CBID_nvtxRangePushPayload);
SAME(PayloadCall::kRangePop, NVTX3EXT_CBID_nvtxRangePopPayload);
SAME(PayloadCall::kRangeStart, NVTX3EXT_CBID_nvtxRangeStartPayload);
SAME(PayloadCall::kRangeEnd, NVTX3EXT_CBID_nvtxRangeEndPayload);

SAME(PayloadType::kNone, NVTX_PAYLOAD_UNKNOWN);
SAME(PayloadType::kUint64, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64);
SAME(PayloadType::kInt64, NVTX_PAYLOAD_TYPE_INT64);
SAME(PayloadType::kDouble, NVTX_PAYLOAD_TYPE_DOUBLE);
SAME(PayloadType::kUint32, NVTX_PAYLOAD_TYPE_UNSIGNED_INT32);
SAME(PayloadType::kInt32, NVTX_PAYLOAD_TYPE_INT32);
SAME(PayloadType::kFloat, NVTX_PAYLOAD_TYPE_FLOAT);
SAME(PayloadType::kExtended, NVTX_PAYLOAD_TYPE_EXT);
SAME(sizeof(PayloadData), sizeof(nvtxPayloadData_t));
SAME_FIELD(PayloadData, type, nvtxPayloadData_t, schemaId);
SAME_FIELD(PayloadData, size, nvtxPayloadData_t, size);
SAME_FIELD(PayloadData, data, nvtxPayloadData_t, payload);

SAME(EntryType::kChar, NVTX_PAYLOAD_ENTRY_TYPE_CHAR);
SAME(EntryType::kUnsignedChar, NVTX_PAYLOAD_ENTRY_TYPE_UCHAR);
SAME(EntryType::kShort, NVTX_PAYLOAD_ENTRY_TYPE_SHORT);
SAME(EntryType::kUnsignedShort, NVTX_PAYLOAD_ENTRY_TYPE_USHORT);
SAME(EntryType::kInt, NVTX_PAYLOAD_ENTRY_TYPE_INT);
SAME(EntryType::kUnsignedInt, NVTX_PAYLOAD_ENTRY_TYPE_UINT);
SAME(EntryType::kLong, NVTX_PAYLOAD_ENTRY_TYPE_LONG);
SAME(EntryType::kUnsignedLong, NVTX_PAYLOAD_ENTRY_TYPE_ULONG);
SAME(EntryType::kLongLong, NVTX_PAYLOAD_ENTRY_TYPE_LONGLONG);
SAME(EntryType::kUnsignedLongLong, NVTX_PAYLOAD_ENTRY_TYPE_ULONGLONG);
SAME(EntryType::kInt8, NVTX_PAYLOAD_ENTRY_TYPE_INT8);
SAME(EntryType::kUint8, NVTX_PAYLOAD_ENTRY_TYPE_UINT8);
SAME(EntryType::kInt16, NVTX_PAYLOAD_ENTRY_TYPE_INT16);
SAME(EntryType::kUint16, NVTX_PAYLOAD_ENTRY_TYPE_UINT16);
SAME(EntryType::kInt32, NVTX_PAYLOAD_ENTRY_TYPE_INT32);
SAME(EntryType::kUint32, NVTX_PAYLOAD_ENTRY_TYPE_UINT32);
SAME(EntryType::kInt64, NVTX_PAYLOAD_ENTRY_TYPE_INT64);
SAME(EntryType::kUint64, NVTX_PAYLOAD_ENTRY_TYPE_UINT64);
SAME(EntryType::kFloat, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT);
SAME(EntryType::kDouble, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE);
SAME(EntryType::kLongDouble, NVTX_PAYLOAD_ENTRY_TYPE_LONGDOUBLE);
SAME(EntryType::kSize, NVTX_PAYLOAD_ENTRY_TYPE_SIZE);
SAME(EntryType::kAddress, NVTX_PAYLOAD_ENTRY_TYPE_ADDRESS);
SAME(EntryType::kWideChar, NVTX_PAYLOAD_ENTRY_TYPE_WCHAR);
SAME(EntryType::kChar8, NVTX_PAYLOAD_ENTRY_TYPE_CHAR8);
SAME(EntryType::kChar16, NVTX_PAYLOAD_ENTRY_TYPE_CHAR16);
SAME(EntryType::kChar32, NVTX_PAYLOAD_ENTRY_TYPE_CHAR32);
SAME(EntryType::kByte, NVTX_PAYLOAD_ENTRY_TYPE_BYTE);
SAME(EntryType::kInt128, NVTX_PAYLOAD_ENTRY_TYPE_INT128);
SAME(EntryType::kUint128, NVTX_PAYLOAD_ENTRY_TYPE_UINT128);
SAME(EntryType::kFloat16, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT16);
SAME(EntryType::kFloat32, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT32);
SAME(EntryType::kFloat64, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT64);
SAME(EntryType::kFloat128, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT128);
SAME(EntryType::kBrainFloat16, NVTX_PAYLOAD_ENTRY_TYPE_BF16);
SAME(EntryType::kTensorFloat32, NVTX_PAYLOAD_ENTRY_TYPE_TF32);
SAME(EntryType::kCategory, NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY);
SAME(EntryType::kColor, NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB);
SAME(EntryType::kScope, NVTX_PAYLOAD_ENTRY_TYPE_SCOPE_ID);
SAME(EntryType::kProcess32, NVTX_PAYLOAD_ENTRY_TYPE_PID_UINT32);
SAME(EntryType::kProcess64, NVTX_PAYLOAD_ENTRY_TYPE_PID_UINT64);
SAME(EntryType::kThread32, NVTX_PAYLOAD_ENTRY_TYPE_TID_UINT32);
SAME(EntryType::kThread64, NVTX_PAYLOAD_ENTRY_TYPE_TID_UINT64);
SAME(EntryType::kString, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING);
SAME(EntryType::kStringUtf8, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8);
SAME(EntryType::kStringUtf16, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF16);
SAME(EntryType::kStringUtf32, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF32);
SAME(EntryType::kRegisteredString, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE);
SAME(kFirstStaticId, NVTX_PAYLOAD_SCHEMA_ID_STATIC_START);
SAME(kFirstDynamicId, NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START);

SAME(sizeof(EntryDescription), sizeof(nvtxPayloadSchemaEntry_t));
SAME_FIELD(EntryDescription, flags, nvtxPayloadSchemaEntry_t, flags);
SAME_FIELD(EntryDescription, type, nvtxPayloadSchemaEntry_t, type);
SAME_FIELD(EntryDescription, name, nvtxPayloadSchemaEntry_t, name);
SAME_FIELD(EntryDescription, detail, nvtxPayloadSchemaEntry_t, arrayOrUnionDetail);
SAME_FIELD(EntryDescription, offset, nvtxPayloadSchemaEntry_t, offset);
SAME(EntryDescription::kPointer, NVTX_PAYLOAD_ENTRY_FLAG_POINTER);
SAME(EntryDescription::kOffsetFromBase, NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE);
SAME(EntryDescription::kOffsetFromHere, NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE);
SAME(EntryDescription::kFixedArray, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE);
SAME(EntryDescription::kZeroTerminated, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);
SAME(EntryDescription::kLengthInEntry, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_INDEX);
SAME(EntryDescription::kLengthInPayload, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_PAYLOAD_INDEX);
SAME(EntryDescription::kDeepCopy, NVTX_PAYLOAD_ENTRY_FLAG_DEEP_COPY);
SAME(EntryDescription::kHidden, NVTX_PAYLOAD_ENTRY_FLAG_HIDE);
SAME(EntryDescription::kMessage, NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE);

SAME_FIELD(SchemaDescription, present, nvtxPayloadSchemaAttr_t, fieldMask);
SAME_FIELD(SchemaDescription, layout, nvtxPayloadSchemaAttr_t, type);
SAME_FIELD(SchemaDescription, flags, nvtxPayloadSchemaAttr_t, flags);
SAME_FIELD(SchemaDescription, entries, nvtxPayloadSchemaAttr_t, entries);
SAME_FIELD(SchemaDescription, entry_count, nvtxPayloadSchemaAttr_t, numEntries);
SAME_FIELD(SchemaDescription, size, nvtxPayloadSchemaAttr_t, payloadStaticSize);
SAME_FIELD(SchemaDescription, packing, nvtxPayloadSchemaAttr_t, packAlign);
SAME_FIELD(SchemaDescription, id, nvtxPayloadSchemaAttr_t, schemaId);
SAME(SchemaDescription::kHasFlags, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS);
SAME(SchemaDescription::kHasSize, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE);
SAME(SchemaDescription::kHasPacking, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT);
SAME(SchemaDescription::kHasId, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID);
SAME(SchemaDescription::kDeepCopy, NVTX_PAYLOAD_SCHEMA_FLAG_DEEP_COPY);
SAME(Layout::kStatic, NVTX_PAYLOAD_SCHEMA_TYPE_STATIC);
SAME(Layout::kDynamic, NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC);
SAME(Layout::kUnion, NVTX_PAYLOAD_SCHEMA_TYPE_UNION);
SAME(Layout::kUnionWithSelector, NVTX_PAYLOAD_SCHEMA_TYPE_UNION_WITH_INTERNAL_SELECTOR);

SAME(sizeof(EnumeratorDescription), sizeof(nvtxPayloadEnum_t));
SAME_FIELD(EnumeratorDescription, name, nvtxPayloadEnum_t, name);
SAME_FIELD(EnumeratorDescription, value, nvtxPayloadEnum_t, value);
SAME_FIELD(EnumeratorDescription, is_flag, nvtxPayloadEnum_t, isFlag);
SAME_FIELD(EnumDescription, present, nvtxPayloadEnumAttr_t, fieldMask);
SAME_FIELD(EnumDescription, entries, nvtxPayloadEnumAttr_t, entries);
SAME_FIELD(EnumDescription, entry_count, nvtxPayloadEnumAttr_t, numEntries);
SAME_FIELD(EnumDescription, size, nvtxPayloadEnumAttr_t, sizeOfEnum);
SAME_FIELD(EnumDescription, id, nvtxPayloadEnumAttr_t, schemaId);
SAME(EnumDescription::kHasSize, NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE);
SAME(EnumDescription::kHasId, NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID);

}  // namespace weft::nvtx
