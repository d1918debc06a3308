// The threads that Weft runs for tools.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace weft::tools {

class OwnThreads {
 public:
  OwnThreads();

  // The thread takes no signals.
  template <auto method, class Object>
  bool start(const char* name, Object* object) {
    return start(
        name,
        [](void* self) -> void* {
          (static_cast<Object*>(self)->*method)();
          return nullptr;
        },
        object);
  }

  // The last thing that each does.
  void note_end() { --count_; }

  // False in the child of a vfork, and in that of a fork which is still inside a callback.
  [[nodiscard]] bool are_in_this_process() const;

  // A process whose main thread has left by pthread_exit ends with its last thread. These must not
  // keep it alive.
  void on_main_thread_ended();

 private:
  bool start(const char* name, void* (*main)(void*), void* argument);
  void exit_when_alone() const;

  pid_t pid_;
  std::atomic<uint32_t> count_ = 0;
  std::atomic<bool> main_has_ended_ = false;
  std::atomic<bool> is_watching_ = false;
};

}  // namespace weft::tools
