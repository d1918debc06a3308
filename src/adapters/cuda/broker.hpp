#pragma once

#include <string>

#include "adapters/cuda/api_calls.hpp"
#include "adapters/cuda/delivery.hpp"
#include "adapters/cuda/guest.hpp"
#include "adapters/cuda/switch_follower.hpp"

namespace weft::cuda {

// The one owner of CUPTI's subscription, kinds and buffers in this process. It is never destroyed,
// since CUDA is in use until the last destructor has run.
class Broker {
 public:
  // Starts it on first use. Null if it can't run, and the trace then says why.
  static Broker* instance();

  Guest& guest() { return guest_; }
  [[nodiscard]] const Cupti& cupti() const { return cupti_; }

 private:
  Broker(Cupti cupti, const wire::Settings& settings);

  // Returns why it failed, or nothing.
  std::string start();
  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void name_stream(void* stream, std::string_view name) const;

  Cupti cupti_;
  Subscription subscription_;
  Links links_;
  Verdicts verdicts_;
  Graphs graphs_;
  ApiCalls calls_;
  Guest guest_;
  Delivery delivery_;
  adapter::Flusher flusher_;
  SwitchFollower follower_;
};

}  // namespace weft::cuda
