#include "collector/control_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace weft::collector {
namespace {

// A flood of callers must not keep the collector from draining.
constexpr int kMaxOrdersAtOnce = 16;
// A snapshot may have to be copied.
constexpr timeval kPatience{.tv_sec = 10};
constexpr timeval kPatienceForSnapshots{.tv_sec = 600};

// Calls bind or connect.
int at_address(decltype(&connect) call, const Fd& socket, uint64_t recording) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const char* end = fmt::format_to(&address.sun_path[1], "weft-ctl-{:016x}", recording);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              end - reinterpret_cast<const char*>(&address));
}

bool may_give_orders(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
}

void send_answer(const Fd& connection, const Answer& answer) {
  const std::string text =
      fmt::format("{1:d}{0}{2}{0}{3}{0}{4}{0}{5}{0}", '\0', answer.is_done, answer.processes,
                  answer.recording, answer.state, answer.note);
  send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace

std::optional<Answer> give_order(uint64_t recording, Order order) {
  const Fd connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const timeval& patience = order == Order::kSnapshot ? kPatienceForSnapshots : kPatience;
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
  setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (at_address(connect, connection, recording) != 0) {
    if (errno == ECONNREFUSED) return std::nullopt;
    throw Error("cannot reach the collector: {}", errno_text());
  }
  send(connection.get(), &order, sizeof order, MSG_NOSIGNAL);

  std::string text(16 << 10, '\0');
  const ssize_t got = recv(connection.get(), text.data(), text.size(), 0);
  if (got < 0 && errno == EAGAIN) {
    throw Error("the collector has not answered in {} s; it may be stopped", patience.tv_sec);
  }
  text.resize(std::max<ssize_t>(got, 0));
  const std::vector<std::string_view> fields = split(text, '\0');
  if (fields.size() != 5) {
    throw Error("the collector hung up; it has just ended, or belongs to another user");
  }
  return Answer{fields[0] == "1", parse_count(fields[1]).value_or(0),
                parse_count(fields[2]).value_or(0), std::string(fields[3]), std::string(fields[4])};
}

ControlSocket::ControlSocket(uint64_t recording)
    : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (!socket_ || at_address(bind, socket_, recording) != 0 || listen(socket_.get(), 64) != 0) {
    throw Error("cannot open the socket for weft ctl: {}", errno_text());
  }
}

void ControlSocket::add_descriptors(std::vector<pollfd>& descriptors) const {
  descriptors.push_back({socket_.get(), POLLIN});
  for (const auto& connection : silent_) descriptors.push_back({connection->get(), POLLIN});
}

void ControlSocket::serve(const std::function<void(Order, Reply)>& obey) {
  for (int accepted = 0; accepted < kMaxOrdersAtOnce; ++accepted) {
    Fd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) break;
    if (may_give_orders(connection)) silent_.push_back(std::make_shared<Fd>(std::move(connection)));
  }
  std::erase_if(silent_, [&](const std::shared_ptr<Fd>& connection) {
    Order order{};
    const ssize_t got = recv(connection->get(), &order, sizeof order, 0);
    if (got < 0 && errno == EAGAIN) return false;
    if (got == sizeof order && order <= Order::kSnapshot) {
      obey(order, [connection](const Answer& answer) { send_answer(*connection, answer); });
    }
    return true;
  });
}

}  // namespace weft::collector
