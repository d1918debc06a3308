// Compiles only if Weft's copy of NVTX's interface agrees with NVIDIA's headers.
#include <nvtx3/nvToolsExt.h>

#include "adapters/nvtx/abi.hpp"

namespace weft::nvtx {

#define SAME(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))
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

}  // namespace weft::nvtx
