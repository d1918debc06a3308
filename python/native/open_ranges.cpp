#include "open_ranges.hpp"

#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "frames.hpp"

namespace weft::python {
namespace {

struct NestedUse {
  const PyObject* range;
  uint32_t token;
};

// Not a vector, which can't report a lack of memory without exceptions, nor be used by Python code
// that runs after the thread's destructors.
struct NestedUses {
  NestedUse* uses;
  size_t size;
  size_t capacity;

  bool grow();
};
constinit thread_local NestedUses thread_uses = {};
pthread_key_t thread_exit;

bool NestedUses::grow() {
  const size_t wanted = (2 * capacity) + 16;
  void* grown = realloc(uses, wanted * sizeof(NestedUse));
  if (grown == nullptr) return false;
  uses = static_cast<NestedUse*>(grown);
  capacity = wanted;
  pthread_setspecific(thread_exit, this);
  return true;
}

uint64_t forks = 0;

}  // namespace

bool nested::push(const PyObject* range, uint32_t token) {
  NestedUses& stack = thread_uses;
  if (stack.size == stack.capacity && !stack.grow()) [[unlikely]] {
    if (token != 0) probe()->end_scope(token);
    return PyErr_NoMemory() != nullptr;
  }
  stack.uses[stack.size++] = {range, token};
  return true;
}

bool nested::end(const PyObject* range) {
  NestedUses& stack = thread_uses;
  for (size_t index = stack.size; index-- > 0;) {
    NestedUse* use = stack.uses + index;
    if (use->range != range) continue;
    if (use->token == 0) {
      std::memmove(use, use + 1, (--stack.size - index) * sizeof *use);
    } else {
      // If any inside it are still open, the probe counts them as unfinished.
      stack.size = index;
      probe()->end_scope(use->token);
    }
    return true;
  }
  return false;
}

bool SuspendableUses::add(const Object& frame, uint64_t id) {
  // Making a container can run finalizers, and so other threads.
  if (!by_frame_) {
    Object made(PyDict_New());
    if (!by_frame_) by_frame_ = std::move(made);
  }
  const Object key(by_frame_ ? PyLong_FromVoidPtr(frame.get()) : nullptr);
  if (!key) return false;
  const Object before(Py_XNewRef(PyDict_GetItem(by_frame_.get(), key.get())));
  const Object number(PyLong_FromUnsignedLongLong(id));
  const Object generation(PyLong_FromUnsignedLongLong(forks));
  if (!number || !generation) return false;
  const Object use(
      PyTuple_Pack(3, number.get(), generation.get(), before ? before.get() : Py_None));
  return use && PyDict_SetItem(by_frame_.get(), key.get(), use.get()) == 0;
}

bool SuspendableUses::end(Object frame) {
  for (; frame; frame = caller_of(frame)) {
    const Object key(PyLong_FromVoidPtr(frame.get()));
    if (!key) return false;
    if (PyObject* use = PyDict_GetItem(by_frame_.get(), key.get())) return end_at(key.get(), use);
  }
  Py_ssize_t position = 0;
  PyObject* key = nullptr;
  PyObject* use = nullptr;
  return PyDict_Next(by_frame_.get(), &position, &key, &use) == 0 || end_at(key, use);
}

bool SuspendableUses::end_at(PyObject* key, PyObject* use) {
  const uint64_t id = PyLong_AsUnsignedLongLong(PyTuple_GetItem(use, 0));
  if (id != 0 && PyLong_AsUnsignedLongLong(PyTuple_GetItem(use, 1)) == forks) probe()->stop(id);
  PyObject* before = PyTuple_GetItem(use, 2);
  return (before == Py_None ? PyDict_DelItem(by_frame_.get(), key)
                            : PyDict_SetItem(by_frame_.get(), key, before)) == 0;
}

bool watch_threads_and_forks() {
  const auto at_exit = [](void*) { free(std::exchange(thread_uses, {}).uses); };
  // A range that is open across a fork belongs to the parent, so the child must not end it.
  const auto in_child = [] {
    ++forks;
    NestedUses& stack = thread_uses;
    for (size_t index = 0; index < stack.size; ++index) stack.uses[index].token = 0;
  };
  return (pthread_key_create(&thread_exit, at_exit) == 0 &&
          pthread_atfork(nullptr, nullptr, in_child) == 0) ||
         PyErr_NoMemory() != nullptr;
}

}  // namespace weft::python
