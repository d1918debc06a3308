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
  *handle = subscription_->handle();  // It is valid in any function that Weft doesn't stand in for.
  return CUPTI_SUCCESS;
}

CUptiResult Guest::unsubscribe() {
  if (callback_.exchange(nullptr) != nullptr) enable_all_domains(false);
  is_subscribed_ = false;
  return CUPTI_SUCCESS;
}

CUptiResult Guest::enable_callback(bool enable, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return subscription_->set_callback(Client::kGuest, domain, id, enable);
}

CUptiResult Guest::enable_domain(bool enable, CUpti_CallbackDomain domain) {
  return subscription_->set_domain(Client::kGuest, domain, enable);
}

CUptiResult Guest::enable_all_domains(bool enable) {
  for (int domain = CUPTI_CB_DOMAIN_DRIVER_API; domain < CUPTI_CB_DOMAIN_SIZE; ++domain) {
    enable_domain(enable, static_cast<CUpti_CallbackDomain>(domain));
  }
  return CUPTI_SUCCESS;
}

bool Guest::wants(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
  return subscription_->wants(Client::kGuest, domain, id);
}

CUptiResult Guest::enable_kind(CUpti_ActivityKind kind) {
  // Work from before the guest began is none of its business.
  if (buffers.enabled().none()) delivery_->flush(0);
  const CUptiResult result = subscription_->set_kind(Client::kGuest, served_by(kind), true);
  if (result == CUPTI_SUCCESS) buffers.enable(kind);
  return result;
}

CUptiResult Guest::disable_kind(CUpti_ActivityKind kind) {
  if (kind >= kMaxKinds) return CUPTI_ERROR_INVALID_KIND;
  buffers.disable(kind);
  return subscription_->set_kind(Client::kGuest, served_by(kind), false);
}

CUptiResult Guest::set_attribute(CUpti_ActivityAttribute attribute, size_t* size, void* value) {
  // These are about the buffers that CUPTI fills, which are Weft's.
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER ||
      attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER) {
    return CUPTI_SUCCESS;
  }
  return cupti_->cuptiActivitySetAttribute(attribute, size, value);
}

CUptiResult Guest::flush(uint32_t flags) {
  const CUptiResult result = delivery_->flush(flags);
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
