// How a process gets its arena. It connects to the socket that its environment names, sends a
// Hello, receives a Welcome with a descriptor of the arena, maps that, and closes both descriptors.
// A connection that sends nothing is the doorbell.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::wire {

// Probe and collector come from one build, so this only has to catch a mix of two.
inline constexpr uint32_t kVersion = 1;

// Holds an Endpoint: each of its numbers as 16 hexadecimal digits.
inline constexpr const char* kEndpointVariable = "WEFT_COLLECTOR";

// Any user can list abstract sockets, but not read another's environment. So each side proves
// itself with a secret from there.
struct Endpoint {
  uint64_t name = 0;
  uint64_t probe_secret = 0;
  uint64_t collector_secret = 0;

  // An abstract address, which leaves no file behind after a kill.
  [[nodiscard]] sockaddr_un address() const {
    sockaddr_un address{.sun_family = AF_UNIX};
    std::memcpy(&address.sun_path[1], "weft-", 5);
    for (int digit = 0; digit < 16; ++digit) {
      address.sun_path[6 + digit] = "0123456789abcdef"[(name >> (4 * digit)) & 15];
    }
    return address;
  }
  static constexpr socklen_t kAddressBytes = offsetof(sockaddr_un, sun_path) + 6 + 16;
};

struct Hello {
  uint64_t secret;
  uint32_t version;
  uint32_t pid;     // As the process sees it, which differs inside a container.
  uint32_t chunks;  // The size of arena that it has address space for.
  uint32_t forked;  // 0 after an exec
  // The parent's Holds::is_paused and Control::orders as it forked. `orders` is UINT32_MAX without.
  uint32_t was_paused = 0;
  uint32_t orders = UINT32_MAX;
};

struct Welcome {
  uint64_t secret;
  uint32_t chunks;  // Fewer than were asked for if the collector is under a limit.
  uint32_t unused = 0;
};

// A Welcome and the descriptor that travels with it, laid out for sendmsg and recvmsg.
class WelcomeMessage {
 public:
  WelcomeMessage() = default;
  WelcomeMessage(const WelcomeMessage&) = delete;
  WelcomeMessage& operator=(const WelcomeMessage&) = delete;

  Welcome welcome{};

  msghdr* header() { return &header_; }

  void attach(int fd) {
    cmsghdr* part = CMSG_FIRSTHDR(&header_);
    part->cmsg_len = CMSG_LEN(sizeof fd);
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(part), &fd, sizeof fd);
  }

  // -1 if none came.
  int attached() {
    int fd = -1;
    const cmsghdr* part = CMSG_FIRSTHDR(&header_);
    if (part != nullptr && part->cmsg_type == SCM_RIGHTS && part->cmsg_len >= CMSG_LEN(sizeof fd)) {
      std::memcpy(&fd, CMSG_DATA(part), sizeof fd);
    }
    return fd;
  }

 private:
  iovec body_{&welcome, sizeof welcome};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{.msg_iov = &body_,
                 .msg_iovlen = 1,
                 .msg_control = control_.data(),
                 .msg_controllen = control_.size()};
};

}  // namespace weft::wire
