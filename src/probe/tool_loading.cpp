#include <dlfcn.h>

#include <climits>
#include <cstring>

#include "base/problem_kinds.hpp"
#include "probe/observer.hpp"
#include "probe/thread_state.hpp"

namespace weft::probe {

void load_tools() {
  const KeepErrno keep_errno;
  const wire::Settings* given = settings();
  if (given == nullptr || given->tools.front() == '\0') return;
  // This makes the probe's key first, so a thread's open ranges end before the tools forget it.
  thread_state();

  // By its full path, since a sanitizer's dlopen would search on behalf of another library.
  constexpr std::string_view kPlugin = "libweft-tools.so";
  std::array<char, PATH_MAX + kPlugin.size()> path{};
  Dl_info self{};
  dladdr(&the_observer, &self);
  const std::string_view own_path = self.dli_fname;
  const size_t folder = own_path.rfind('/') + 1;
  std::memcpy(path.data(), own_path.data(), folder);
  std::memcpy(&path[folder], kPlugin.data(), kPlugin.size());

  void* plugin = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  void* load = plugin != nullptr ? dlsym(plugin, "weft_load_tools") : nullptr;
  if (load == nullptr) return report_problem(problem::kToolFailures, 1, dlerror());
  reinterpret_cast<void (*)()>(load)();
}

}  // namespace weft::probe
