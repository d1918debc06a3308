// Opens a tool. `weft run` does it once to check it, and then each traced process does.
#pragma once

#include <dlfcn.h>
#include <weft/tool.h>

namespace weft::wire {

struct ToolLibrary {
  const char* (*set_up)(const weft_tool_api* api) = nullptr;
  const char* failure = nullptr;  // Valid until the thread next calls the dynamic linker.
};

inline ToolLibrary open_tool(const char* path) {
  // Lazily, as a tool may call functions that only some of the traced programs have.
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return {.failure = dlerror()};
  const auto version = reinterpret_cast<uint32_t (*)()>(dlsym(library, "weft_tool_version"));
  const auto set_up =
      reinterpret_cast<decltype(ToolLibrary::set_up)>(dlsym(library, "weft_tool_set_up"));
  if (version != nullptr && version() > WEFT_TOOL_VERSION) {
    return {.failure = "it was built with the weft/tool.h of a newer Weft"};
  }
  if (version == nullptr || set_up == nullptr) {
    dlerror();  // The program must not find it.
    return {.failure = "it is a library, but has no WEFT_TOOL"};
  }
  return {set_up};
}

}  // namespace weft::wire
