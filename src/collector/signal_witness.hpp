#pragma once

#include <sys/types.h>

#include "base/file.hpp"

namespace weft::collector {

// A signal sent to `weft run` alone must be passed on to the program. One sent to the whole process
// group, as by Ctrl-C or a scheduler, must not, or the program would get it twice. The kernel
// doesn't say which it was, so an idle process in the group is asked whether it got one too.
class SignalWitness {
 public:
  // The signals in question must be blocked already, and this process must have just one thread.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  [[nodiscard]] bool also_got(int signal) const;

 private:
  Fd socket_;
  pid_t pid_ = -1;
};

}  // namespace weft::collector
