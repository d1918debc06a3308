#pragma once

#include <csignal>

namespace weft {

// Whether dying of this signal is a failure, and no request to stop. SIGKILL is how memory runs
// out.
constexpr bool is_crash(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
         signal == SIGILL || signal == SIGTRAP || signal == SIGSYS || signal == SIGKILL;
}

}  // namespace weft
