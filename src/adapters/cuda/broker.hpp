#pragma once

#include <mutex>
#include <string>

#include "adapters/cuda/api_calls.hpp"
#include "adapters/cuda/flusher.hpp"
#include "adapters/cuda/guest.hpp"

namespace weft::cuda {

// The one owner of CUPTI's subscription, kinds and buffers in this process. It is never destroyed,
// since CUDA is in use until the last destructor has run.
class Broker {
 public:
  // Starts it on first use. Null if it can't run, and the trace then says why.
  static Broker* instance();

  Guest& guest() {
    const std::scoped_lock lock(arrival_);
    has_guest_ = true;
    return guest_;
  }
  [[nodiscard]] const Cupti& cupti() const { return cupti_; }

 private:
  Broker(Cupti cupti, const wire::Settings& settings);

  // Returns why it failed, or nothing.
  std::string start(const wire::Settings& settings);
  void enable_callbacks(bool enable);
  void stand_down();
  void name_stream(void* stream, std::string_view name) const;

  Cupti cupti_;
  Links links_;
  ApiCalls calls_;
  Guest::Host host_;
  Guest guest_;
  std::mutex arrival_;
  bool has_guest_ = false;
  Delivery delivery_;
  Flusher flusher_;
};

}  // namespace weft::cuda
