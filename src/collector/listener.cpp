#include "collector/listener.hpp"

#include <sys/random.h>

#include <climits>

#include "base/error.hpp"

namespace weft::collector {
namespace {

// Anybody on the host can connect, so connections that stay silent must not use up descriptors.
constexpr size_t kMaxSilent = 512;
// A flood of callers must not keep the collector from draining.
constexpr int kMaxAcceptsAtOnce = 64;

}  // namespace

bool Caller::welcome(const Fd& arena, uint32_t chunks) const {
  wire::WelcomeMessage message;
  message.welcome = {.secret = secret_, .chunks = chunks};
  message.attach(arena.get());
  return sendmsg(socket_, message.header(), MSG_NOSIGNAL) > 0;
}

Listener::Listener() : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (getrandom(&endpoint_, sizeof endpoint_, 0) != sizeof endpoint_) {
    throw Error("cannot get random numbers: {}", errno_text());
  }
  endpoint_.name |= 1;  // The probe takes 0 for "not read yet".
  const sockaddr_un address = endpoint_.address();
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address),
           wire::Endpoint::kAddressBytes) != 0 ||
      listen(socket_.get(), INT_MAX) != 0) {
    throw Error("cannot open the collector's socket: {}", errno_text());
  }
}

std::string Listener::endpoint() const {
  return fmt::format("{:016x}{:016x}{:016x}", endpoint_.name, endpoint_.probe_secret,
                     endpoint_.collector_secret);
}

void Listener::add_descriptors(std::vector<pollfd>& descriptors) const {
  descriptors.push_back({socket_.get(), POLLIN});
  for (const Fd& connection : silent_) descriptors.push_back({connection.get(), POLLIN});
}

bool Listener::serve(const std::function<void(const Caller&)>& admit) {
  bool rang = false;
  const auto is_dealt_with = [&](const Fd& connection) {
    const Heard heard = hear(connection, admit);
    rang |= heard == Heard::kDoorbell;
    return heard != Heard::kNothingYet;
  };
  std::erase_if(silent_, is_dealt_with);
  for (int accepted = 0; accepted < kMaxAcceptsAtOnce; ++accepted) {
    Fd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) break;
    if (is_dealt_with(connection)) continue;
    if (silent_.size() == kMaxSilent) silent_.erase(silent_.begin());
    silent_.push_back(std::move(connection));
  }
  return rang;
}

Listener::Heard Listener::hear(const Fd& connection,
                               const std::function<void(const Caller&)>& admit) const {
  wire::Hello hello{};
  const ssize_t got = recv(connection.get(), &hello, sizeof hello, 0);
  if (got < 0 && errno == EAGAIN) return Heard::kNothingYet;
  if (got == 0) return Heard::kDoorbell;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (got == sizeof hello && hello.secret == endpoint_.probe_secret &&
      getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
    admit({connection.get(), peer.pid, hello, endpoint_.collector_secret});
  }
  return Heard::kDone;
}

}  // namespace weft::collector
