#include "frames.hpp"

#include <array>
#include <cstdint>

namespace weft::python {
namespace {

// The flags of a code object, as the module inspect gives them.
constexpr long kGenerator = 0x20;
constexpr long kCoroutine = 0x80;
constexpr long kAsyncGenerator = 0x200;

struct Code {
  bool is_generator;
  bool can_be_suspended;
  bool enters_or_exits;
  bool runs_a_generator;  // It is the __enter__ or __exit__ of @contextmanager.
};

bool is_method_of_context_manager(std::string_view name) {
  return name == "__enter__" || name == "__exit__" || name == "__aenter__" || name == "__aexit__" ||
         name == "enter_context";
}

[[gnu::cold]] Code examine(PyObject* code) {
  const Object flags(PyObject_GetAttrString(code, "co_flags"));
  const Object name(flags ? PyObject_GetAttrString(code, "co_name") : nullptr);
  const Object file(name ? PyObject_GetAttrString(code, "co_filename") : nullptr);
  if (!file) {
    PyErr_Clear();
    return {};
  }
  const long bits = PyLong_AsLong(flags.get());
  const bool enters_or_exits = is_method_of_context_manager(Text(name.get()).view());
  return {
      .is_generator = (bits & kGenerator) != 0,
      .can_be_suspended = (bits & (kGenerator | kCoroutine | kAsyncGenerator)) != 0,
      .enters_or_exits = enters_or_exits,
      .runs_a_generator = enters_or_exits && Text(file.get()).view().ends_with("/contextlib.py")};
}

// The stable ABI reads a code object only through its attributes, which is slow. The cache holds a
// reference to each, so that its address is not reused.
Code code_of(const Object& frame) {
  struct Entry {
    PyObject* object;
    Code code;
  };
  static std::array<Entry, 509> cache;

  Object object(
      reinterpret_cast<PyObject*>(PyFrame_GetCode(reinterpret_cast<PyFrameObject*>(frame.get()))));
  Entry& entry = cache[reinterpret_cast<uintptr_t>(object.get()) % cache.size()];
  if (entry.object == object.get()) return entry.code;
  const Code code = examine(object.get());
  const Object evicted(std::exchange(entry, {object.release(), code}).object);
  return code;
}

}  // namespace

Object current_frame() {
  return Object(Py_XNewRef(reinterpret_cast<PyObject*>(PyEval_GetFrame())));
}

Object caller_of(const Object& frame) {
  static PyObject* const f_back = PyUnicode_InternFromString("f_back");
  Object caller(f_back != nullptr ? PyObject_GetAttr(frame.get(), f_back) : nullptr);
  if (!caller) PyErr_Clear();
  return caller.get() != Py_None ? std::move(caller) : Object();
}

Block current_block() {
  Block block{current_frame()};
  while (block.frame) {
    const Code code = code_of(block.frame);
    Object caller = code.enters_or_exits || code.is_generator ? caller_of(block.frame) : Object();
    if (!caller || (code.is_generator && !code_of(caller).runs_a_generator)) {
      block.can_be_suspended |= code.can_be_suspended;
      break;
    }
    // An __aenter__ can be a task of its own, whose caller is the event loop.
    block.can_be_suspended |= code.can_be_suspended && !code.is_generator;
    block.frame = std::move(caller);
  }
  return block;
}

}  // namespace weft::python
