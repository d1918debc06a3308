#include "adapters/cuda/subscription.hpp"

namespace weft::cuda {

CUptiResult Subscription::open(CUpti_CallbackFunc callback) {
  return cupti_->cuptiSubscribe(&handle_, callback, nullptr);
}

template <class Tell>
CUptiResult Subscription::set(Clients& clients, Client client, bool is_wanted, Tell tell_cupti) {
  const std::scoped_lock lock(mutex_);
  const auto bit = static_cast<uint8_t>(client);
  const uint8_t before = is_wanted ? clients.fetch_or(bit) : clients.fetch_and(~bit);
  const CUptiResult result = (before != 0) != (clients != 0) ? tell_cupti() : CUPTI_SUCCESS;
  if (result != CUPTI_SUCCESS && is_wanted) clients = before;
  return result;
}

CUptiResult Subscription::set_kind(Client client, CUpti_ActivityKind kind, bool is_wanted) {
  if (kind >= kinds_.size()) return CUPTI_ERROR_INVALID_KIND;
  return set(kinds_[kind], client, is_wanted, [&] {
    return is_wanted ? cupti_->cuptiActivityEnable(kind) : cupti_->cuptiActivityDisable(kind);
  });
}

CUptiResult Subscription::set_callback(Client client, CUpti_CallbackDomain domain,
                                       CUpti_CallbackId id, bool is_wanted) {
  if (domain >= kDomains || id >= kMaxCallbackId) return CUPTI_ERROR_INVALID_PARAMETER;
  return set(callbacks_[domain][id], client, is_wanted,
             [&] { return cupti_->cuptiEnableCallback(is_wanted ? 1 : 0, handle_, domain, id); });
}

CUptiResult Subscription::set_domain(Client client, CUpti_CallbackDomain domain, bool is_wanted) {
  if (domain >= kDomains) return CUPTI_ERROR_INVALID_PARAMETER;
  const std::scoped_lock lock(mutex_);
  bool is_shared = false;
  for (Clients& clients : callbacks_[domain]) {
    is_shared |= (clients & ~static_cast<uint8_t>(client)) != 0;
  }
  if (is_wanted || !is_shared) {
    for (Clients& clients : callbacks_[domain]) {
      set(clients, client, is_wanted, [] { return CUPTI_SUCCESS; });
    }
    return cupti_->cuptiEnableDomain(is_wanted ? 1 : 0, handle_, domain);
  }
  for (CUpti_CallbackId id = 0; id < kMaxCallbackId; ++id) set_callback(client, domain, id, false);
  cupti_->cuptiGetLastError();  // Clears that of the ids that don't exist.
  return CUPTI_SUCCESS;
}

}  // namespace weft::cuda
