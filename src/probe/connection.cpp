#include "probe/connection.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "probe/categories.hpp"
#include "probe/child_environment.hpp"
#include "probe/observer.hpp"
#include "probe/probe.hpp"
#include "probe/switches.hpp"
#include "probe/thread_state.hpp"
#include "wire/handshake.hpp"

namespace weft::probe {

bool use_cycle_counter = false;

namespace {

using State = Connection::State;

// A collector that is only busy, as when thousands of processes start at once, is worth waiting
// for.
constexpr int kPatienceSeconds = 20;

// These outlast a fork. The endpoint is kept because programs clear their environment, and the
// arena's address because the gates of WEFT_SCOPE point into it.
std::atomic<Connection*> the_connection = nullptr;
wire::Endpoint endpoint;
void* arena_address = nullptr;
uint32_t arena_chunks = 0;
// Noted before a fork, since the parent may pause or resume before its child has connected.
std::atomic<uint32_t> was_paused_at_fork = 0;
std::atomic<uint32_t> orders_at_fork = UINT32_MAX;

bool read_endpoint() {
  const char* text = getenv(wire::kEndpointVariable);
  if (text == nullptr || std::strlen(text) != 48) return false;
  remember_environment(text);
  for (uint64_t* number : {&endpoint.name, &endpoint.probe_secret, &endpoint.collector_secret}) {
    std::from_chars(text, text + 16, *number, 16);
    text += 16;
  }
  return true;
}

// Returns -1, with errno set, on failure.
int dial(int flags) {
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
  if (fd < 0) return -1;
  if ((flags & SOCK_NONBLOCK) == 0) {
    const timeval to_connect{.tv_sec = kPatienceSeconds};
    const timeval between_checks{.tv_usec = 100'000};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &to_connect, sizeof to_connect);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &between_checks, sizeof between_checks);
  }
  const sockaddr_un address = endpoint.address();
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), wire::Endpoint::kAddressBytes) ==
      0) {
    return fd;
  }
  const KeepErrno keep;
  close(fd);
  return -1;
}

bool peer_is_stopped(int socket_fd) {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  std::array<char, 128> text{"/proc/"};
  std::memcpy(std::to_chars(&text[6], &text[32], peer.pid).ptr, "/stat", 6);
  const int fd = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const ssize_t got = read(fd, text.data(), text.size());
  close(fd);
  const std::string_view stat(text.data(), std::max<ssize_t>(got, 0));
  return stat.find(") T ") != std::string_view::npos;
}

// Returns a descriptor of the arena, or -1.
int ask_for_arena(const wire::Hello& hello, uint32_t& chunks_granted) {
  const int fd = dial(0);
  if (fd < 0) {
    // The child of a fork can still leave word in its parent's arena.
    if (arena_address != nullptr) ++static_cast<wire::Header*>(arena_address)->children_cut_off;
    return -1;
  }
  int arena = -1;
  if (send(fd, &hello, sizeof hello, MSG_NOSIGNAL) == sizeof hello) {
    for (int checks = 0, stopped = 0; checks < 10 * kPatienceSeconds && stopped < 10; ++checks) {
      wire::WelcomeMessage message;
      const ssize_t got = recvmsg(fd, message.header(), MSG_CMSG_CLOEXEC);
      if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
        stopped += static_cast<int>(peer_is_stopped(fd));
        continue;
      }
      if (got > 0) arena = message.attached();
      if (arena >= 0 && message.welcome.secret != endpoint.collector_secret) {
        close(std::exchange(arena, -1));
      }
      chunks_granted = std::min(message.welcome.chunks, hello.chunks);
      break;
    }
  }
  close(fd);
  return arena;
}

uint32_t affordable_chunks() {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return std::clamp<rlim_t>(address_space.rlim_cur / 32 / wire::kChunkBytes, 64, wire::kMaxChunks);
}

// Chunks are opened up as they are needed, so that mlockall and core dumps don't touch them all.
wire::Header* map_arena(int fd, int flags) {
  void* arena = mmap(arena_address, arena_chunks * wire::kChunkBytes, PROT_NONE,
                     flags | MAP_NORESERVE | (arena_address != nullptr ? MAP_FIXED : 0), fd, 0);
  if (arena == MAP_FAILED) return nullptr;
  madvise(arena, arena_chunks * wire::kChunkBytes, MADV_DONTDUMP);
  mprotect(arena, wire::kChunkBytes, PROT_READ | PROT_WRITE);
  arena_address = arena;
  return static_cast<wire::Header*>(arena);
}

bool open_connection(Connection& self) {
  self.forked = endpoint.name != 0;
  if (!self.forked) {
    if (!read_endpoint()) return false;
    arena_chunks = affordable_chunks();
  }
  self.pid = getpid();
  const int fd = ask_for_arena({.secret = endpoint.probe_secret,
                                .version = wire::kVersion,
                                .pid = static_cast<uint32_t>(self.pid),
                                .chunks = arena_chunks,
                                .forked = static_cast<uint32_t>(self.forked),
                                .was_paused = was_paused_at_fork,
                                .orders = orders_at_fork.exchange(UINT32_MAX)},
                               self.chunks);
  if (fd < 0) {
    // Zeros in place of the parent's arena shut the gates.
    if (arena_address != nullptr) map_arena(-1, MAP_PRIVATE | MAP_ANONYMOUS);
    return false;
  }
  self.header = map_arena(fd, MAP_SHARED);
  close(fd);
  if (self.header == nullptr) return false;
  self.mapped_bytes = arena_chunks * wire::kChunkBytes;
  use_cycle_counter = self.header->settings.use_cycle_counter;
  if (self.forked) restore_categories(self.header->control);
  return true;
}

[[gnu::cold]] Connection* connect_once() {
  const Undisturbed undisturbed;
  Connection* self = the_connection.load();
  if (self == nullptr) {
    auto* page = static_cast<Connection*>(map_wiped_on_fork(sizeof(Connection)));
    if (page == nullptr) return nullptr;
    if (the_connection.compare_exchange_strong(self, page)) self = page;
  }
  State state = State::kUntried;
  if (self->state.compare_exchange_strong(state, State::kConnecting)) {
    self->state = open_connection(*self) ? State::kConnected : State::kFailed;
  }
  while (self->state == State::kConnecting) sched_yield();
  return self->state == State::kConnected ? self : nullptr;
}

void prepare_for_fork() {
  note_thread_switch();
  if (const Connection* self = connection()) {
    orders_at_fork = self->header->control.orders.load();
    was_paused_at_fork = static_cast<uint32_t>(self->header->control.holds.load().is_paused);
  }
}

// The kernel has done the wiping already, unless it lacks MADV_WIPEONFORK.
void reconnect_in_child() {
  if (Connection* self = the_connection.load(); self != nullptr && self->state != State::kUntried) {
    std::memset(static_cast<void*>(self), 0, sizeof *self);
    wipe_thread_state();
  }
  connection();
  restore_thread_switch();
}

[[gnu::constructor]] void connect_at_start() {
  connection();
  pthread_atfork(prepare_for_fork, nullptr, reconnect_in_child);
  load_tools();
}

}  // namespace

Connection* connection() {
  Connection* self = the_connection.load(std::memory_order_acquire);
  const State state =
      self != nullptr ? self->state.load(std::memory_order_acquire) : State::kUntried;
  if (state == State::kConnected) return self;
  return state == State::kFailed ? nullptr : connect_once();
}

bool ring_doorbell() {
  const Undisturbed undisturbed;
  const int fd = dial(SOCK_NONBLOCK);
  if (fd < 0) return errno != ECONNREFUSED;
  close(fd);
  return true;
}

void disconnect(Connection& connection) {
  connection.header->control.end();
  connection.state = State::kFailed;
  mute_annotations();
}

void* map_wiped_on_fork(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  madvise(pages, bytes, MADV_WIPEONFORK);
  return pages;
}

const wire::Settings* settings() {
  const Connection* self = connection();
  return self != nullptr ? &self->header->settings : nullptr;
}

}  // namespace weft::probe
