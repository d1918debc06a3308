#include "tools/program_threads.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "probe/guards.hpp"
#include "tools/pool.hpp"

namespace weft::tools {
namespace {

// In the child of a fork this is at first its parent's.
__thread ProgramThread* this_thread __attribute__((tls_model("initial-exec"))) = nullptr;

pthread_key_t exit_key;
pthread_once_t exit_key_made = PTHREAD_ONCE_INIT;

}  // namespace

// A signal handler can change the list between any two steps of these.
void ProgramThread::open(Call& call) {
  call.outer = innermost.load(std::memory_order_relaxed);
  while (!innermost.compare_exchange_weak(call.outer, &call)) {
  }
}

void ProgramThread::close(const Call& call) {
  Call* inner = innermost.load(std::memory_order_relaxed);
  if (inner == &call && innermost.compare_exchange_strong(inner, call.outer)) return;
  while (inner != nullptr && inner->outer != &call) inner = inner->outer;
  if (inner != nullptr) inner->outer = call.outer;
}

bool ProgramThread::is_inside_event(uintptr_t stack) const {
  const uintptr_t event = event_stack.load(std::memory_order_relaxed);
  if (event == 0) return false;
  // Otherwise a longjmp has left that event for good.
  stack_t alternate{};
  return stack < event ||
         (sigaltstack(nullptr, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK) != 0);
}

ProgramThreads::ProgramThreads(OwnThreads& own_threads) : own_threads_(&own_threads) {
  pthread_once(&exit_key_made, [] { pthread_key_create(&exit_key, on_thread_exit); });
}

ProgramThread* ProgramThreads::calling() {
  return this_thread != nullptr && this_thread->owner == this ? this_thread : enrol();
}

ProgramThread* ProgramThreads::enrol() {
  const probe::Undisturbed undisturbed;
  if (this_thread != nullptr && this_thread->owner == this) return this_thread;  // by a handler
  ProgramThread* thread = first_;
  while (thread != nullptr && (thread->is_in_use || thread->is_in_use.exchange(true))) {
    thread = thread->next;
  }
  if (thread == nullptr) {
    thread = create<ProgramThread>();
    if (thread == nullptr) return nullptr;
    thread->owner = this;
    thread->is_in_use = true;
    while (!first_.compare_exchange_weak(thread->next, thread)) {
    }
  }
  thread->id = static_cast<uint32_t>(syscall(SYS_gettid));
  this_thread = thread;
  pthread_setspecific(exit_key, thread);
  return thread;
}

void ProgramThreads::on_thread_exit(void* state) {
  const probe::Undisturbed undisturbed;
  auto* thread = static_cast<ProgramThread*>(state);
  OwnThreads& own_threads = *thread->owner->own_threads_;
  if (thread->id == static_cast<uint32_t>(getpid())) own_threads.on_main_thread_ended();
  thread->event_stack = 0;
  // The probe has ended its ranges, but for any that another key's destructor has begun since.
  if (thread->innermost != nullptr) return;
  this_thread = nullptr;
  thread->is_in_use = false;
}

}  // namespace weft::tools
