// weft.Range: the context manager and decorator.
#pragma once

#include "objects.hpp"

namespace weft::python {

bool add_range_type(PyObject* module);

// weft.range. It is a function, since in the stable ABI of 3.10 a type is much slower to call.
PyObject* make_range(PyObject* module, PyObject* const* given, Py_ssize_t count,
                     PyObject* keyword_names);

}  // namespace weft::python
