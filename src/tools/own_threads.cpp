#include "tools/own_threads.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "probe/guards.hpp"
#include "tools/waiting.hpp"

namespace weft::tools {

OwnThreads::OwnThreads() : pid_(getpid()) {}

bool OwnThreads::are_in_this_process() const { return pid_ == getpid(); }

bool OwnThreads::start(const char* name, void* (*main)(void*), void* argument) {
  const probe::Undisturbed undisturbed;  // The thread inherits the mask.
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, main, argument) != 0) return false;
  pthread_setname_np(thread, name);
  pthread_detach(thread);
  ++count_;
  if (main_has_ended_) on_main_thread_ended();
  return true;
}

void OwnThreads::on_main_thread_ended() {
  main_has_ended_ = true;
  if (count_ > 0 && !is_watching_.exchange(true)) {
    start<&OwnThreads::exit_when_alone>("weft-tools-exit", this);
  }
}

void OwnThreads::exit_when_alone() const {
  // The folder has two links, and one for each thread, of which the main one stays to the end.
  for (struct stat threads{};; nap(20)) {
    const uint32_t own = count_;
    if (stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 2 + 1 + own) std::exit(0);
  }
}

}  // namespace weft::tools
