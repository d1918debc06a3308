// Python has no variable through which it loads a tool, so the probe loads the plug-in.
#include <dlfcn.h>

#include "probe/guards.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();

namespace weft::python {
namespace {

[[gnu::constructor]] void load_plugin_if_python() {
  if (Py_IsInitialized == nullptr || Py_IsInitialized() != 0) return;
  const probe::KeepErrno keep_errno;
  // It lies beside the probe. An old Python lacks its symbols, and goes without.
  if (dlopen("libweft-python.so", RTLD_NOW) == nullptr) dlerror();
}

}  // namespace
}  // namespace weft::python
