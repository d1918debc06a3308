#include "probe/thread_state.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "probe/switches.hpp"
#include "probe/watched_ranges.hpp"

namespace weft::probe {

__thread ThreadState* current_thread __attribute__((tls_model("initial-exec"))) = nullptr;

namespace {

// Outlasts the state, so that events from the thread's last destructors still count as its own.
__thread ThreadIdentity last_identity __attribute__((tls_model("initial-exec")));

std::atomic<uint32_t> threads_seen = 0;
std::atomic<size_t> lanes_added = 3;
std::array<std::atomic<const char*>, kLanes> lane_names = {"scopes", "ranges", ""};
pthread_key_t exit_key;
pthread_once_t exit_key_made = PTHREAD_ONCE_INIT;

// The kernel puts more than this on the stack between a function and a handler that interrupts it.
constexpr uintptr_t kLeastSignalFrame = 512;

// The child of a vfork borrows a thread's state, and must not leave its own id there.
uint32_t own_thread_id() {
  const Connection* self = connection();
  clockid_t clock = 0;
  if (self != nullptr && self->pid != getpid() &&
      pthread_getcpuclockid(pthread_self(), &clock) == 0) {
    return ~(clock >> 3);  // The kernel's encoding, of the id that libc has for the thread.
  }
  return static_cast<uint32_t>(syscall(SYS_gettid));
}

// Threads are often named after their first event.
void send_name_if_changed(ThreadState& thread) {
  auto* open = std::ranges::find_if(thread.streams, [](const Stream& stream) {
    return stream.chunk != nullptr && stream.busy == 0;
  });
  if (open == thread.streams.end()) return;
  const std::array<char, 16> before = thread.name;
  const std::string_view name = thread.refresh_name();
  if (thread.name == before) return;
  const Undisturbed undisturbed;
  open->write({.op = wire::Op::kNameThread,
               .values = std::array<uint64_t, 2>{thread.identity().tid, 0},
               .text = name});
}

void end_thread(void* state) {
  const Undisturbed undisturbed;
  auto* thread = static_cast<ThreadState*>(state);
  abandon_watched_ranges(*thread);
  forget_thread_switches(*thread);
  send_name_if_changed(*thread);
  for (Stream& stream : thread->streams) stream.close();
  current_thread = nullptr;
  munmap(thread, sizeof *thread);
}

[[gnu::destructor]] void end_process() {
  const KeepErrno keep_errno;
  if (current_thread != nullptr) send_name_if_changed(*current_thread);
}

// Made early, because pthread_setspecific allocates for all but the first few keys.
[[gnu::constructor]] void make_exit_key() {
  pthread_once(&exit_key_made, [] { pthread_key_create(&exit_key, end_thread); });
}

// Whether the event that marked a stream as busy can still be in progress further up the stack. If
// not, a siglongjmp has left it for good.
bool may_be_in_progress(const Stream& stream, uintptr_t stack) {
  const KeepErrno keep_errno;
  stack_t alternate{};
  if (sigaltstack(nullptr, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK) != 0 &&
      stream.busy - reinterpret_cast<uintptr_t>(alternate.ss_sp) >= alternate.ss_size) {
    return true;
  }
  return stack + kLeastSignalFrame < stream.busy;
}

}  // namespace

Lane add_lane(const char* name) {
  const size_t lane = std::min(lanes_added++, kLanes - 1);
  lane_names[lane] = lane < kLanes - 1 ? name : "other sources";
  return static_cast<Lane>(lane);
}

ThreadIdentity ThreadState::identity() {
  if (known_identity.serial == 0) {
    const uint32_t tid = own_thread_id();
    if (last_identity.tid != tid) last_identity = {tid, ++threads_seen};
    known_identity = last_identity;
  }
  return known_identity;
}

std::string_view ThreadState::refresh_name() {
  prctl(PR_GET_NAME, name.data());
  return name.data();
}

std::string_view ThreadState::lane_name(const Stream& stream) const {
  return lane_names[index_of(stream) / 2].load();
}

ThreadState* create_thread_state() {
  const Undisturbed undisturbed;
  if (current_thread == nullptr) {  // unless a signal handler got here first
    current_thread = static_cast<ThreadState*>(map_wiped_on_fork(sizeof(ThreadState)));
    make_exit_key();
    pthread_setspecific(exit_key, current_thread);
  }
  return current_thread;
}

void wipe_thread_state() {
  if (current_thread != nullptr) *current_thread = {};
}

Stream* stream_for_interruption(Stream& busy, uintptr_t stack, bool is_end) {
  Stream& spare = (&busy)[1];
  // An end with nothing open on the spare stream is not a handler's.
  if (may_be_in_progress(busy, stack) && (!is_end || spare.depth > 0)) {
    if (spare.busy == 0) return &spare;
    if (may_be_in_progress(spare, stack)) return nullptr;
    spare.recover();
    return &spare;
  }
  const Undisturbed undisturbed;
  busy.recover();
  if (spare.busy != 0) spare.recover();
  spare.busy = 0;
  if (spare.depth > 0) spare.restate(spare.depth = 0);
  busy.busy = stack;
  return &busy;
}

}  // namespace weft::probe
