// Turns a call's name and keywords into an event for the probe.
#pragma once

#include <weft/weft.h>

#include "objects.hpp"

namespace weft::python {

// As a vectorcall passes them.
struct Keywords {
  PyObject* names;  // A tuple, or null if there are none.
  PyObject* const* values;

  [[nodiscard]] Py_ssize_t size() const { return names != nullptr ? PyTuple_Size(names) : 0; }
  [[nodiscard]] PyObject* name(Py_ssize_t index) const { return PyTuple_GetItem(names, index); }
};

// Null if the program is not traced.
inline const weft_probe_v1* probe() { return weft_probe_(); }

// Checks the keywords that have a meaning, so that a mistake shows whether or not the program is
// traced, and returns the site of their category.
weft_site_v1* site_for(Keywords keywords);

// The keywords have passed site_for. `result` is what the probe returned, or 0 if it wasn't asked.
bool record(weft_site_v1& site, weft_event_v1 event, PyObject* name, Keywords keywords,
            uint64_t& result);

// Adds Bytes and Address.
bool add_argument_types(PyObject* module);

}  // namespace weft::python
