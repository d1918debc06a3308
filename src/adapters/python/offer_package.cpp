// Lets a traced program `import weft` where the package is not installed. It is offered as a
// built-in module, because PYTHONPATH would change what the program's scripts make of that
// variable.
#define Py_LIMITED_API 0x030a0000
#include <Python.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

namespace weft::python {
namespace {

// Makes the built-in module into the real one, in place, as other threads may be waiting for it.
// One that the program would have found anyway comes first, unless it is only a folder of that
// name.
constexpr const char* kImportPackage = R"(
import os, sys
from importlib.machinery import BuiltinImporter, PathFinder
from importlib.util import module_from_spec

finders = [f for f in sys.meta_path if f is not BuiltinImporter and hasattr(f, "find_spec")]
specs = (finder.find_spec("weft", None) for finder in finders)
spec = next((spec for spec in specs if spec and spec.has_location), None)
folder = os.path.join(os.path.dirname(os.fsdecode(plugin)), "python")
spec = spec or PathFinder.find_spec("weft", [folder])
if spec is None:
    raise ModuleNotFoundError(f"No module named 'weft' in {folder}", name="weft")
spec._initializing = True  # Other threads that import it then wait.
try:
    vars(package).update(vars(module_from_spec(spec)))
    spec.loader.exec_module(package)
finally:
    spec._initializing = False
)";

int import_package(PyObject* module) {
  Dl_info plugin{};
  dladdr(&kImportPackage, &plugin);
  PyObject* globals = Py_BuildValue("{sOsy}", "package", module, "plugin", plugin.dli_fname);
  if (globals == nullptr) return -1;
  PyObject* code = Py_CompileString(kImportPackage, "<weft>", Py_file_input);
  PyObject* result = code != nullptr ? PyEval_EvalCode(code, globals, globals) : nullptr;
  Py_DECREF(globals);
  Py_XDECREF(code);
  Py_XDECREF(result);
  return result != nullptr ? 0 : -1;
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(import_package)}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "weft", nullptr, 0, nullptr, slots};

bool has_stable_abi(const char* version) {
  int minor = 0;
  return std::sscanf(version, "3.%d", &minor) == 1 && minor >= 10 &&
         std::strstr(version, "free-threading") == nullptr;
}

// Both calls are allowed before Python is initialised.
[[gnu::constructor]] void offer_package() {
  if (!has_stable_abi(Py_GetVersion())) return;
  PyImport_AppendInittab("weft", [] { return PyModuleDef_Init(&definition); });
}

}  // namespace
}  // namespace weft::python
