#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "adapters/cuda/cupti.hpp"

namespace weft::cuda {

// No release has half as many calls.
inline constexpr uint32_t kMaxCallbackId = 2048;
inline constexpr size_t kMaxKinds = 256;

enum class Client : uint8_t { kWeft = 1, kGuest = 2 };

// Keeps each of CUPTI's callbacks and kinds of record enabled while any client wants it.
class Subscription {
 public:
  explicit Subscription(const Cupti& cupti) : cupti_(&cupti) {}

  CUptiResult open(CUpti_CallbackFunc callback);
  [[nodiscard]] CUpti_SubscriberHandle handle() const { return handle_; }

  CUptiResult set_kind(Client client, CUpti_ActivityKind kind, bool is_wanted);
  CUptiResult set_callback(Client client, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           bool is_wanted);
  CUptiResult set_domain(Client client, CUpti_CallbackDomain domain, bool is_wanted);

  [[nodiscard]] bool wants(Client client, CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    return domain < kDomains && id < kMaxCallbackId &&
           (callbacks_[domain][id].load(std::memory_order_relaxed) &
            static_cast<uint8_t>(client)) != 0;
  }

 private:
  static constexpr size_t kDomains = 16;
  using Clients = std::atomic<uint8_t>;

  template <class Tell>
  CUptiResult set(Clients& clients, Client client, bool is_wanted, Tell tell_cupti);

  const Cupti* cupti_;
  CUpti_SubscriberHandle handle_ = nullptr;
  std::recursive_mutex mutex_;  // CUPTI may call a guest back, and that may call CUPTI.
  std::array<Clients, kMaxKinds> kinds_{};
  std::array<std::array<Clients, kMaxCallbackId>, kDomains> callbacks_{};
};

}  // namespace weft::cuda
