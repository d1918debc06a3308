// How `weft ctl` reaches a collector: at an abstract socket that is named after the recording. It
// sends one Order and gets one Answer. Only the collector's own user and root are heard.
#pragma once

#include <poll.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace weft::collector {

enum class Order : uint8_t { kStatus, kPause, kResume, kSnapshot };

struct Answer {
  bool is_done = true;
  uint64_t processes = 0;
  uint64_t recording = 0;
  std::string state;
  std::string note;  // A snapshot's path, why the order failed, or more on the state.
};

// Nothing if that recording has no collector on this host. Throws an Error if it gives no answer.
std::optional<Answer> give_order(uint64_t recording, Order order);

class ControlSocket {
 public:
  explicit ControlSocket(uint64_t recording);

  // It may be called at any later time.
  using Reply = std::function<void(const Answer&)>;

  void add_descriptors(std::vector<pollfd>& descriptors) const;
  // Deals with all that is waiting, without blocking.
  void serve(const std::function<void(Order, Reply)>& obey);

 private:
  Fd socket_;
  std::vector<std::shared_ptr<Fd>> silent_;  // Connected, and yet to speak.
};

}  // namespace weft::collector
