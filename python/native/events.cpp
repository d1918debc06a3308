#include "events.hpp"

#include <array>
#include <cstdlib>
#include <cstring>

namespace weft::python {
namespace {

constexpr std::string_view kCategory = "category";

struct FlowKeyword {
  const char* name;
  weft_arg (*argument)(uint64_t id);
};
constexpr std::array kFlowKeywords = {
    FlowKeyword{"flow_out", weft_flow_out},
    FlowKeyword{"flow_in", weft_flow_in},
    FlowKeyword{"global_flow_out", weft_global_flow_out},
    FlowKeyword{"global_flow_in", weft_global_flow_in},
};

PyObject* bytes_type = nullptr;
PyObject* address_type = nullptr;

weft_site_v1 user_site = {.gate = &weft_this_module_v1.wanted, .category = "user"};
PyObject* sites = nullptr;  // From each other category to the address of its site.

const FlowKeyword* flow_named(std::string_view name) {
  for (const FlowKeyword& flow : kFlowKeywords) {
    if (flow.name == name) return &flow;
  }
  return nullptr;
}

// A flow's keyword takes one id, or a list or tuple of them.
template <class Visit>
bool for_each_id(const FlowKeyword& flow, PyObject* ids, Visit visit) {
  const auto one = [&](PyObject* id) {
    if (!PyLong_Check(id)) return refuse(flow.name, "an int or a list of ints", id);
    visit(PyLong_AsUnsignedLongLongMask(id));
    return true;
  };
  if (!PyList_Check(ids) && !PyTuple_Check(ids)) return one(ids);
  const Object tuple(PySequence_Tuple(ids));
  if (!tuple) return false;
  for (Py_ssize_t index = 0; index < PyTuple_Size(tuple.get()); ++index) {
    if (!one(PyTuple_GetItem(tuple.get(), index))) return false;
  }
  return true;
}

// The probe may keep a site's address, so they are never freed.
weft_site_v1* site_of_category(PyObject* category) {
  if (PyObject* known = PyDict_GetItemWithError(sites, category)) {
    return static_cast<weft_site_v1*>(PyLong_AsVoidPtr(known));
  }
  if (PyErr_Occurred() != nullptr) return nullptr;
  const Text name(category);
  auto* site = static_cast<weft_site_v1*>(malloc(sizeof(weft_site_v1) + name.view().size() + 1));
  if (site == nullptr) return reinterpret_cast<weft_site_v1*>(PyErr_NoMemory());
  *site = {.gate = &weft_this_module_v1.wanted,
           .category = std::strcpy(reinterpret_cast<char*>(site + 1), name.c_str())};
  const Object address(PyLong_FromVoidPtr(site));
  if (address && PyDict_SetItem(sites, category, address.get()) == 0) return site;
  free(site);
  return nullptr;
}

// An annotation is no reason for a program to fail, so only the likes of KeyboardInterrupt pass.
Object describe(PyObject* value) {
  Object text(PyObject_Str(value));
  if (text || PyErr_ExceptionMatches(PyExc_Exception) == 0) return text;
  PyErr_Clear();
  // Python refuses to write thousands of decimal digits.
  if (PyLong_Check(value)) return Object(PyNumber_ToBase(value, 16));
  return Object(PyUnicode_FromFormat("(str() failed on %R)", Py_TYPE(value)));
}

bool read_integer(PyObject* value, weft_arg& argument) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow < 0) return false;
  argument = overflow == 0 ? weft_int(argument.key, number)
                           : weft_uint(argument.key, PyLong_AsUnsignedLongLong(value));
  if (overflow != 0 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return false;
  }
  if (overflow == 0 && number < 0) return true;
  const auto* type = reinterpret_cast<PyObject*>(Py_TYPE(value));
  if (type == bytes_type) argument.type = WEFT_V1_BYTES;
  if (type == address_type) argument.type = WEFT_V1_POINTER;
  return true;
}

// An event's arguments, and the objects that hold their texts.
class Arguments {
 public:
  Arguments() {}  // NOLINT(modernize-use-equals-default): the arrays are filled as they are used.
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    while (kept_count_ > 0) Py_DECREF(kept_[--kept_count_]);
  }

  void add(const weft_arg& argument) {
    if (count_ < kMost) list_[count_++] = argument;
  }

  bool add(PyObject* keyword, PyObject* value) {
    Text key(keyword);
    if (count_ == kMost || key.view() == kCategory) return true;
    if (const FlowKeyword* flow = flow_named(key.view())) {
      return for_each_id(*flow, value, [&](uint64_t id) { add(flow->argument(id)); });
    }
    weft_arg argument = {.key = key.c_str()};
    keep(key.take_copy());
    if (PyFloat_Check(value)) {
      argument = weft_real(argument.key, PyFloat_AsDouble(value));
    } else if (!PyLong_Check(value) || PyBool_Check(value) || !read_integer(value, argument)) {
      Object str = is_str(value) ? Object(Py_NewRef(value)) : describe(value);
      if (!str) return false;
      Text text(str.get());
      argument = {argument.key, WEFT_V1_TEXT, reinterpret_cast<uintptr_t>(text.c_str()),
                  text.view().size()};
      Object copy = text.take_copy();
      keep(copy ? std::move(copy) : std::move(str));
    }
    add(argument);
    return true;
  }

  void give_to(weft_event_v1& event) const {
    event.args = list_.data();
    event.arg_count = count_;
  }

 private:
  // More than the probe keeps, so that it counts those that are left out.
  static constexpr size_t kMost = 64;

  void keep(Object object) {
    if (object) kept_[kept_count_++] = object.release();
  }

  std::array<weft_arg, kMost> list_;
  std::array<PyObject*, 2 * kMost> kept_;
  size_t count_ = 0;
  size_t kept_count_ = 0;
};

[[gnu::noinline]] bool record_with_keywords(weft_site_v1& site, weft_event_v1& event,
                                            Keywords keywords, uint64_t& result) {
  Arguments arguments;
  for (size_t index = 0; index < event.arg_count; ++index) arguments.add(event.args[index]);
  for (Py_ssize_t index = 0, size = keywords.size(); index < size; ++index) {
    if (!arguments.add(keywords.name(index), keywords.values[index])) return false;
  }
  arguments.give_to(event);
  result = probe()->record(&site, &event);
  return true;
}

PyObject* add_int_type(PyObject* module, const char* name, const char* doc) {
  PyObject* type =
      PyObject_CallFunction(reinterpret_cast<PyObject*>(&PyType_Type), "s(O){sssss()}", name,
                            &PyLong_Type, "__module__", "weft", "__doc__", doc, "__slots__");
  return PyModule_AddObjectRef(module, name, type) == 0 ? type : nullptr;
}

}  // namespace

weft_site_v1* site_for(Keywords keywords) {
  weft_site_v1* site = &user_site;
  for (Py_ssize_t index = 0, size = keywords.size(); index < size; ++index) {
    const Text key(keywords.name(index));
    PyObject* value = keywords.values[index];
    if (key.view() == kCategory) {
      if (!expect_str("category", value)) return nullptr;
      if (probe() != nullptr) site = site_of_category(value);
      if (site == nullptr) return nullptr;
    } else if (const FlowKeyword* flow = flow_named(key.view())) {
      if (!for_each_id(*flow, value, [](uint64_t) {})) return nullptr;
    }
  }
  return site;
}

bool record(weft_site_v1& site, weft_event_v1 event, PyObject* name, Keywords keywords,
            uint64_t& result) {
  result = 0;
  if (probe() == nullptr) return true;
  const bool is_wanted = weft_is_open_(__atomic_load_n(&site.gate, __ATOMIC_RELAXED)) != 0;
  const bool needs_its_end = event.kind == WEFT_V1_BEGIN || event.kind == WEFT_V1_START_NAMED;
  if (!is_wanted && !needs_its_end) return true;

  const Text text(name);
  event.name = text.c_str();
  event.length = text.view().size();
  if (is_wanted && keywords.names != nullptr) {
    return record_with_keywords(site, event, keywords, result);
  }
  result = probe()->record(&site, &event);
  return true;
}

bool add_argument_types(PyObject* module) {
  sites = PyDict_New();
  if (sites == nullptr) return false;
  bytes_type = add_int_type(module, "Bytes", "An argument that is a number of bytes.");
  if (bytes_type == nullptr) return false;
  address_type = add_int_type(module, "Address", "An argument that is an address in memory.");
  return address_type != nullptr;
}

}  // namespace weft::python
