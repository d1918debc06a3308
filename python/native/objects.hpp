// Python's objects from C++. A function of this module that returns null or false has set an error.
#pragma once

#define Py_LIMITED_API 0x030a0000  // One binary for CPython 3.10 and later.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string_view>
#include <utility>

namespace weft::python {

// Owns a reference.
class Object {
 public:
  explicit Object(PyObject* owned = nullptr) : object_(owned) {}
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { Py_XDECREF(object_); }

  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

// Py_RETURN_NONE leaves out the count in some versions' headers, which older interpreters need.
inline PyObject* none() { return Py_NewRef(Py_None); }

inline bool is_str(PyObject* object) {
  return PyUnicode_CheckExact(object) || PyUnicode_Check(object);
}

inline bool refuse(const char* what, const char* expected, PyObject* given) {
  PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", what, expected, Py_TYPE(given));
  return false;
}

inline bool expect_str(const char* what, PyObject* given) {
  return is_str(given) || refuse(what, "a str", given);
}

// A str as UTF-8, followed by a zero byte. Lone surrogates become escapes.
class Text {
 public:
  // The str must outlast this.
  explicit Text(PyObject* str) : data_(PyUnicode_AsUTF8AndSize(str, &size_)) {
    if (data_ == nullptr) [[unlikely]] {
      escape(str);
    }
  }

  [[nodiscard]] std::string_view view() const { return {data_, static_cast<size_t>(size_)}; }
  [[nodiscard]] const char* c_str() const { return data_; }
  // What must be kept for the bytes to outlast this, if anything.
  Object take_copy() { return std::move(copy_); }

 private:
  void escape(PyObject* str) {
    PyErr_Clear();
    copy_ = Object(PyUnicode_AsEncodedString(str, "utf-8", "backslashreplace"));
    data_ = copy_ ? PyBytes_AsString(copy_.get()) : "";
    size_ = copy_ ? PyBytes_Size(copy_.get()) : 0;
    PyErr_Clear();
  }

  Py_ssize_t size_ = 0;
  const char* data_;
  Object copy_;
};

// PyMethodDef holds every kind of function as one type.
template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace weft::python
