#include "adapters/cuda/guest.hpp"

namespace weft::cuda {
namespace {

// KERNEL is CONCURRENT_KERNEL's older form, and CUPTI refuses to have both.
CUpti_ActivityKind served_by(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_KERNEL ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL : kind;
}

}  // namespace

CUptiResult Guest::subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                             void* user_data) {
  if (handle == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  if (is_subscribed_.exchange(true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  user_data_ = user_data;
  callback_ = callback;
  *handle = host_->subscriber;  // It is valid in any function that Weft doesn't stand in for.
  return CUPTI_SUCCESS;
}

CUptiResult Guest::unsubscribe() {
  if (callback_.exchange(nullptr) != nullptr) enable_all_domains(false);
  is_subscribed_ = false;
  return CUPTI_SUCCESS;
}

CUptiResult Guest::enable_callback(bool enable, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain >= kDomains || id >= kMaxCallbackId) return CUPTI_ERROR_INVALID_PARAMETER;
  wanted_[domain][id] = enable;
  if (host_->calls != nullptr && host_->calls->wants(domain, id)) return CUPTI_SUCCESS;
  return host_->cupti->cuptiEnableCallback(enable ? 1 : 0, host_->subscriber, domain, id);
}

CUptiResult Guest::enable_domain(bool enable, CUpti_CallbackDomain domain) {
  if (domain >= kDomains) return CUPTI_ERROR_INVALID_PARAMETER;
  if (enable || !is_api_domain(domain)) {
    for (std::atomic<bool>& wanted : wanted_[domain]) wanted = enable;
    return host_->cupti->cuptiEnableDomain(enable ? 1 : 0, host_->subscriber, domain);
  }
  for (CUpti_CallbackId id = 0; id < kMaxCallbackId; ++id) {
    if (wanted_[domain][id]) enable_callback(false, domain, id);
  }
  host_->cupti->cuptiGetLastError();  // Clears that of the ids that don't exist.
  return CUPTI_SUCCESS;
}

CUptiResult Guest::enable_all_domains(bool enable) {
  for (int domain = CUPTI_CB_DOMAIN_DRIVER_API; domain < CUPTI_CB_DOMAIN_SIZE; ++domain) {
    enable_domain(enable, static_cast<CUpti_CallbackDomain>(domain));
  }
  return CUPTI_SUCCESS;
}

bool Guest::wants(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
  return domain < kDomains && id < kMaxCallbackId &&
         wanted_[domain][id].load(std::memory_order_relaxed);
}

CUptiResult Guest::enable_kind(CUpti_ActivityKind kind) {
  if (kind >= host_->kinds.size()) return CUPTI_ERROR_INVALID_KIND;
  // Work from before the guest began is none of its business.
  if (buffers.enabled().none()) host_->delivery->flush(0);
  const CUptiResult result =
      host_->kinds[served_by(kind)] ? CUPTI_SUCCESS : host_->cupti->cuptiActivityEnable(kind);
  if (result == CUPTI_SUCCESS) buffers.enable(kind);
  return result;
}

CUptiResult Guest::disable_kind(CUpti_ActivityKind kind) {
  if (kind >= host_->kinds.size()) return CUPTI_ERROR_INVALID_KIND;
  buffers.disable(kind);
  return host_->kinds[served_by(kind)] ? CUPTI_SUCCESS : host_->cupti->cuptiActivityDisable(kind);
}

CUptiResult Guest::set_attribute(CUpti_ActivityAttribute attribute, size_t* size, void* value) {
  // These are about the buffers that CUPTI fills, which are Weft's.
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER ||
      attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER) {
    return CUPTI_SUCCESS;
  }
  return host_->cupti->cuptiActivitySetAttribute(attribute, size, value);
}

CUptiResult Guest::flush(uint32_t flags) {
  const CUptiResult result = host_->delivery->flush(flags);
  buffers.flush();
  return result;
}

// Only the guest leaves. CUPTI itself stays, for Weft.
CUptiResult Guest::finalize() {
  unsubscribe();
  const GuestBuffers::Kinds kinds = buffers.enabled();
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds[kind]) disable_kind(static_cast<CUpti_ActivityKind>(kind));
  }
  buffers.flush();
  return CUPTI_SUCCESS;
}

}  // namespace weft::cuda
