#pragma once

#include <atomic>
#include <string_view>

namespace weft::probe {

struct Interned {
  std::string_view text;        // Followed by a zero byte.
  std::atomic<void*> attached;  // For the caller to hang its own data on.
  Interned* next;
};

// The process's one lasting copy of a text, or null without memory. It allocates but takes no lock
// of its own, so a fork in another thread does it no harm.
Interned* intern(std::string_view text);

}  // namespace weft::probe
