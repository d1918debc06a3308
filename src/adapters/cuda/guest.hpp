// CUPTI serves one client in a process. A second one, such as torch.profiler, becomes Weft's guest:
// its calls reach this class and not CUPTI, and it gets its callbacks and records from here.
#pragma once

#include <atomic>

#include "adapters/cuda/delivery.hpp"
#include "adapters/cuda/subscription.hpp"

namespace weft::cuda {

class Guest {
 public:
  Guest(const Cupti& cupti, Subscription& subscription, Delivery& delivery)
      : cupti_(&cupti), subscription_(&subscription), delivery_(&delivery) {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const {
    const CUpti_CallbackFunc callback = callback_.load(std::memory_order_acquire);
    if (callback != nullptr && wants(domain, id)) callback(user_data_, domain, id, data);
  }
  GuestBuffers buffers;

  // These stand in for CUPTI's functions of like names.
  CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                        void* user_data);
  CUptiResult unsubscribe();
  CUptiResult enable_callback(bool enable, CUpti_CallbackDomain domain, CUpti_CallbackId id);
  CUptiResult enable_domain(bool enable, CUpti_CallbackDomain domain);
  CUptiResult enable_all_domains(bool enable);
  [[nodiscard]] bool wants(CUpti_CallbackDomain domain, CUpti_CallbackId id) const;
  CUptiResult enable_kind(CUpti_ActivityKind kind);
  CUptiResult disable_kind(CUpti_ActivityKind kind);
  CUptiResult set_attribute(CUpti_ActivityAttribute attribute, size_t* size, void* value);
  CUptiResult flush(uint32_t flags);
  CUptiResult finalize();

 private:
  const Cupti* cupti_;
  Subscription* subscription_;
  Delivery* delivery_;
  std::atomic<bool> is_subscribed_ = false;
  std::atomic<CUpti_CallbackFunc> callback_ = nullptr;
  void* user_data_ = nullptr;
};

}  // namespace weft::cuda
