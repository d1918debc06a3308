#include "range.hpp"

#include <new>

#include "events.hpp"
#include "frames.hpp"
#include "open_ranges.hpp"

namespace weft::python {
namespace {

// The values of its keywords follow it.
struct Range {
  PyVarObject header;
  PyObject* name;  // None until it decorates a function.
  PyObject* keyword_names;
  weft_site_v1* site;
  SuspendableUses suspendable;

  PyObject** values() { return reinterpret_cast<PyObject**>(this + 1); }
  Keywords keywords() { return {keyword_names, values()}; }
  bool record(weft_event_kind_v1 kind, uint64_t& result) {
    return python::record(*site, {.kind = kind}, name, keywords(), result);
  }
};

PyTypeObject* range_type = nullptr;

Range& as_range(PyObject* self) { return *reinterpret_cast<Range*>(self); }

PyObject* new_range(PyObject* name, Keywords keywords) {
  weft_site_v1* site = site_for(keywords);
  if (site == nullptr) return nullptr;
  const Py_ssize_t size = keywords.size();
  Range* range = PyObject_GC_NewVar(Range, range_type, size);
  if (range == nullptr) return nullptr;
  range->name = Py_NewRef(name);
  range->keyword_names = Py_XNewRef(keywords.names);
  range->site = site;
  new (&range->suspendable) SuspendableUses();
  for (Py_ssize_t index = 0; index < size; ++index) {
    range->values()[index] = Py_NewRef(keywords.values[index]);
  }
  if (size > 0) PyObject_GC_Track(range);  // Only a value can lead back to it.
  return reinterpret_cast<PyObject*>(range);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  for (Py_ssize_t index = 0; index < Py_SIZE(self); ++index)
    Py_VISIT(as_range(self).values()[index]);
  return 0;
}

void destroy(PyObject* self) {
  Range& range = as_range(self);
  PyTypeObject* type = Py_TYPE(self);
  if (Py_SIZE(self) > 0) PyObject_GC_UnTrack(self);
  for (Py_ssize_t index = 0; index < Py_SIZE(self); ++index) Py_DECREF(range.values()[index]);
  Py_DECREF(range.name);
  Py_XDECREF(range.keyword_names);
  range.suspendable.~SuspendableUses();
  PyObject_GC_Del(self);
  Py_DECREF(type);
}

bool begin_nested(PyObject* self) {
  uint64_t token = 0;
  return as_range(self).record(WEFT_V1_SCOPE, token) &&
         nested::push(self, static_cast<uint32_t>(token));
}

bool begin_in_block(PyObject* self) {
  const Block block = current_block();
  if (!block.can_be_suspended) return begin_nested(self);
  Range& range = as_range(self);
  uint64_t id = 0;
  return range.record(WEFT_V1_START, id) && range.suspendable.add(block.frame, id);
}

bool end_in_block(PyObject* self) {
  SuspendableUses& suspendable = as_range(self).suspendable;
  if (suspendable.empty()) {
    nested::end(self);
    return true;
  }
  Block block = current_block();
  return (!block.can_be_suspended && nested::end(self)) || suspendable.end(std::move(block.frame));
}

PyObject* enter(PyObject* self, PyObject* /*unused*/) {
  if (as_range(self).name == Py_None) {
    PyErr_SetString(PyExc_TypeError, "a range in a 'with' needs a name as its first argument");
    return nullptr;
  }
  return probe() == nullptr || begin_in_block(self) ? Py_NewRef(self) : nullptr;
}

PyObject* leave(PyObject* self, PyObject* const* /*exception*/, Py_ssize_t /*count*/) {
  return probe() == nullptr || end_in_block(self) ? none() : nullptr;
}

// These two are for the wrappers of plain functions, which needn't look at the stack.
PyObject* begin_call(PyObject* self, PyObject* /*unused*/) {
  return probe() == nullptr || begin_nested(self) ? none() : nullptr;
}

PyObject* end_call(PyObject* self, PyObject* /*unused*/) {
  nested::end(self);
  return none();
}

PyObject* decorate(PyObject* self, PyObject* function) {
  const Object module(PyImport_ImportModule("weft._decorator"));
  return module ? PyObject_CallMethod(module.get(), "decorate", "OO", self, function) : nullptr;
}

PyObject* call(PyObject* self, PyObject* given, PyObject* keywords) {
  if (PyTuple_Size(given) == 1 && (keywords == nullptr || PyDict_Size(keywords) == 0)) {
    return decorate(self, PyTuple_GetItem(given, 0));
  }
  PyErr_SetString(PyExc_TypeError, "a range decorates one function, and takes nothing else");
  return nullptr;
}

PyObject* get_name(PyObject* self, void* /*unused*/) { return Py_NewRef(as_range(self).name); }

PyObject* get_keywords(PyObject* self, void* /*unused*/) {
  const Keywords keywords = as_range(self).keywords();
  Object dict(PyDict_New());
  for (Py_ssize_t index = 0; dict && index < keywords.size(); ++index) {
    if (PyDict_SetItem(dict.get(), keywords.name(index), keywords.values[index]) != 0) {
      return nullptr;
    }
  }
  return dict.release();
}

}  // namespace

PyObject* make_range(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count,
                     PyObject* keyword_names) {
  if (count > 1) {
    return PyErr_Format(PyExc_TypeError, "range() takes a name and keywords, not %zd values",
                        count);
  }
  const Keywords keywords = {keyword_names, given + count};
  PyObject* first = count == 1 ? given[0] : Py_None;
  if (first == Py_None || is_str(first)) return new_range(first, keywords);
  const Object unnamed(new_range(Py_None, keywords));
  return unnamed ? decorate(unnamed.get(), first) : nullptr;
}

bool add_range_type(PyObject* module) {
  static PyMethodDef methods[] = {{"__enter__", enter, METH_NOARGS},
                                  {"__exit__", as_method(leave), METH_FASTCALL},
                                  {"_begin_call", begin_call, METH_NOARGS},
                                  {"_end_call", end_call, METH_NOARGS},
                                  {}};
  static PyGetSetDef attributes[] = {{"name", get_name}, {"keywords", get_keywords}, {}};
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>("What weft.range returns.")},
                         {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                         {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                         {Py_tp_call, reinterpret_cast<void*>(call)},
                         {Py_tp_methods, methods},
                         {Py_tp_getset, attributes},
                         {}};
  PyType_Spec spec = {"weft.Range", sizeof(Range), sizeof(PyObject*),
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                          Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots};
  range_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return range_type != nullptr && PyModule_AddType(module, range_type) == 0;
}

}  // namespace weft::python
