#pragma once

#include <atomic>
#include <string_view>

namespace weft::probe {

struct Category;

struct Interned {
  std::string_view text;        // Followed by a zero byte.
  std::atomic<void*> attached;  // For the caller to hang its own data on.
  std::atomic<Category*> category;
  Interned* next;
};

// These take no lock, so they are safe in a signal handler and beside a fork. Null without memory.

// Zeroed, and never freed.
void* lasting_memory(size_t bytes);
// The process's one lasting copy of a text.
Interned* intern(std::string_view text);

}  // namespace weft::probe
