// CUPTI's functions as a guest sees them, each with CUPTI's own signature.
#include <cstring>

#include "adapters/cuda/broker.hpp"
#include "adapters/cuda/hooked_functions.hpp"

namespace weft::cuda {
namespace {

Guest& guest() { return Broker::instance()->guest(); }

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return guest().disable_kind(kind); }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return guest().enable_kind(kind); }
CUptiResult cuptiActivityFlushAll(uint32_t flags) { return guest().flush(flags); }

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  if (request == nullptr || complete == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  guest().buffers.set_callbacks(request, complete);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  guest().buffers.set_clock(clock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* size,
                                      void* value) {
  return guest().set_attribute(attribute, size, value);
}

CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle /*handle*/) {
  return guest().enable_all_domains(enable != 0);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return guest().enable_callback(enable != 0, domain, id);
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                              CUpti_CallbackDomain domain) {
  return guest().enable_domain(enable != 0, domain);
}

CUptiResult cuptiFinalize() { return guest().finalize(); }

CUptiResult cuptiGetCallbackState(uint32_t* enabled, CUpti_SubscriberHandle /*handle*/,
                                  CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (enabled == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *enabled = guest().wants(domain, id) ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* now) {
  return guest().buffers.read_clock(now) ? CUPTI_SUCCESS
                                         : Broker::instance()->cupti().cuptiGetTimestamp(now);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* data) {
  return guest().subscribe(handle, callback, data);
}

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                              void* data, void* /*parameters*/) {
  return guest().subscribe(handle, callback, data);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) { return guest().unsubscribe(); }

}  // namespace

extern "C" WEFT_EXPORT AnyFunction weft_cupti_stand_in(const char* wanted) {
  if (Broker::instance() == nullptr) return nullptr;
#define WEFT_MATCH(name)               \
  if (std::strcmp(wanted, #name) == 0) \
    return reinterpret_cast<AnyFunction>(reinterpret_cast<void*>(cuda::name));
  WEFT_HOOKED_FUNCTIONS(WEFT_MATCH)
#undef WEFT_MATCH
  return nullptr;
}

}  // namespace weft::cuda
