#pragma once

#include <poll.h>

#include <functional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "trace/model.hpp"
#include "wire/handshake.hpp"

namespace weft::collector {

// A process that has proved itself, and waits for its arena.
class Caller {
 public:
  Caller(int socket, pid_t peer, const wire::Hello& greeting, uint64_t secret)
      : pid(peer), hello(greeting), socket_(socket), secret_(secret) {}

  pid_t pid;  // As the collector sees it.
  wire::Hello hello;

  // Returns false if the process has given up waiting.
  [[nodiscard]] bool welcome(const Fd& arena, uint32_t chunks) const;

 private:
  int socket_;
  uint64_t secret_;
};

// The socket at which processes find the collector.
class Listener {
 public:
  Listener();

  // The value for wire::kEndpointVariable.
  [[nodiscard]] std::string endpoint() const;

  void add_descriptors(std::vector<pollfd>& descriptors) const;
  // Deals with all that is waiting, without blocking. Returns whether the doorbell rang.
  bool serve(const std::function<void(const Caller&)>& admit);

 private:
  enum class Heard { kNothingYet, kDoorbell, kDone };
  Heard hear(const Fd& connection, const std::function<void(const Caller&)>& admit) const;

  wire::Endpoint endpoint_;
  Fd socket_;
  std::vector<Fd> silent_;  // Connected, and yet to speak; the oldest first.
};

}  // namespace weft::collector
