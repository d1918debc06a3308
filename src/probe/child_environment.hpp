// Keeps Weft's variables in the environment of the programs that this one starts. Nothing here
// allocates, so it is safe in a signal handler and in the child of a vfork.
#pragma once

#include <cstddef>
#include <span>

namespace weft::probe {

// Call once, before the program can change its environment.
void remember_environment(const char* endpoint);

// False if the user can't read the probe, or has moved to a root that doesn't hold it.
bool probe_is_readable();

class ChildEnvironment {
 public:
  // `given` is what the program asked for, and may be null.
  explicit ChildEnvironment(char* const* given);

  // As under a nested `weft run`, or where WEFT_COLLECTOR is set to nothing.
  [[nodiscard]] bool names_another_collector() const;

  // The two below build their result in this much memory. They return `given` if that will do.
  [[nodiscard]] size_t bytes_needed() const;
  [[nodiscard]] char* const* with_weft(void* memory) const;
  [[nodiscard]] char* const* without_probe(void* memory) const;

 private:
  std::span<char* const> given_;
};

// For system() and popen(), which take no environment but the program's own. This one allocates.
void restore_own_environment();

}  // namespace weft::probe
