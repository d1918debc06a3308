// weft._native: the functions of weft.h for Python. Their types are in weft/_native.pyi.
#include <bit>

#include "events.hpp"
#include "open_ranges.hpp"
#include "range.hpp"

namespace weft::python {
namespace {

bool expect_count(Py_ssize_t count, Py_ssize_t expected, const char* what) {
  if (count == expected) return true;
  PyErr_Format(PyExc_TypeError, "expected %s, and then only keywords, but got %zd values", what,
               count);
  return false;
}

// Takes NumPy's integers too.
bool read_unsigned(const char* what, PyObject* given, uint64_t& number) {
  if (PyIndex_Check(given) == 0) return refuse(what, "an int", given);
  const Object integer(PyNumber_Index(given));
  if (!integer) return false;
  number = PyLong_AsUnsignedLongLong(integer.get());
  if (number != UINT64_MAX || PyErr_Occurred() == nullptr) return true;
  PyErr_Format(PyExc_ValueError, "%s must be from 0 to 2**64 - 1", what);
  return false;
}

// `reading` is a Clock's tuple.
bool read_clock(PyObject* reading, weft_clock& clock) {
  return PyArg_Parse(reading, "(KdKK)", &clock.id, &clock.ticks_per_second, &clock.ticks,
                     &clock.time) != 0;
}

PyObject* emit(const weft_event_v1& event, PyObject* name, Keywords keywords) {
  weft_site_v1* site = expect_str("the name", name) ? site_for(keywords) : nullptr;
  uint64_t id = 0;
  if (site == nullptr || !record(*site, event, name, keywords, id)) return nullptr;
  return event.kind == WEFT_V1_START ? PyLong_FromUnsignedLongLong(id) : none();
}

template <weft_event_kind_v1 kKind>
PyObject* named_event(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count,
                      PyObject* keyword_names) {
  if (!expect_count(count, 1, "a name")) return nullptr;
  return emit({.kind = kKind}, given[0], {keyword_names, given + count});
}

PyObject* counter(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count,
                  PyObject* keyword_names) {
  if (!expect_count(count, 2, "a name and a value")) return nullptr;
  const Keywords keywords = {keyword_names, given + count};
  for (Py_ssize_t index = 0; index < keywords.size(); ++index) {
    if (Text(keywords.name(index)).view() == "category") continue;
    return PyErr_Format(PyExc_TypeError, "counter() takes no keyword %R", keywords.name(index));
  }
  const double value = PyFloat_AsDouble(given[1]);
  if (value == -1 && PyErr_Occurred() != nullptr) return nullptr;
  return emit({.kind = WEFT_V1_COUNTER, .start = std::bit_cast<uint64_t>(value)}, given[0],
              keywords);
}

PyObject* span(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count,
               PyObject* keyword_names) {
  weft_event_v1 event = {.kind = WEFT_V1_SPAN};
  if (!expect_count(count, 5, "a track, a start, an end, a name and a clock") ||
      !expect_str("the track", given[0]) || !read_unsigned("the start", given[1], event.start) ||
      !read_unsigned("the end", given[2], event.end)) {
    return nullptr;
  }
  const Text track(given[0]);
  event.track = track.c_str();
  weft_clock clock{};
  const weft_arg on_clock = weft_on_clock(&clock);
  if (given[4] != Py_None) {
    if (!read_clock(given[4], clock)) return nullptr;
    event.args = &on_clock;
    event.arg_count = 1;
  }
  return emit(event, given[3], {keyword_names, given + count});
}

PyObject* sync_clock(PyObject* /*module*/, PyObject* given) {
  PyObject* reading = nullptr;
  weft_clock clock{};
  uint64_t ticks = 0;
  uint64_t time = 0;
  if (PyArg_ParseTuple(given, "OKK", &reading, &ticks, &time) == 0 || !read_clock(reading, clock)) {
    return nullptr;
  }
  weft_sync_clock(&clock, ticks, time);
  return none();
}

PyObject* stop(PyObject* /*module*/, PyObject* given) {
  uint64_t id = 0;
  if (!read_unsigned("the id", given, id)) return nullptr;
  WEFT_STOP(id);
  return none();
}

PyObject* stop_named(PyObject* /*module*/, PyObject* name) {
  if (!expect_str("the name", name)) return nullptr;
  if (probe() != nullptr) {
    const Text text(name);
    probe()->stop_named(text.c_str(), text.view().size());
  }
  return none();
}

void end() { WEFT_END(); }

template <void (*kFunction)()>
PyObject* with_nothing(PyObject* /*module*/, PyObject* /*unused*/) {
  kFunction();
  return none();
}

template <void (*kFunction)(const char*)>
PyObject* with_text(PyObject* /*module*/, PyObject* text) {
  if (!expect_str("the argument", text)) return nullptr;
  kFunction(Text(text).c_str());
  return none();
}

PyObject* unique_id(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyLong_FromUnsignedLongLong(weft_unique_id());
}

PyObject* is_recording(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyBool_FromLong(weft_is_recording());
}

PyObject* is_traced(PyObject* /*module*/, PyObject* /*unused*/) {
  return PyBool_FromLong(static_cast<long>(probe() != nullptr));
}

constexpr int kWithKeywords = METH_FASTCALL | METH_KEYWORDS;

// Python takes a function's signature from the start of its documentation.
#define EVENT_SIGNATURE(name) name "(name, /, *, category='user', **arguments)\n--\n\n"

PyMethodDef functions[] = {
    {"range", as_method(make_range), kWithKeywords,
     "range(name=None, /, *, category='user', **arguments)\n--\n\n"
     "A range, as a context manager or a decorator. A decorator needs no name."},
    {"begin", as_method(named_event<WEFT_V1_BEGIN>), kWithKeywords,
     EVENT_SIGNATURE("begin") "Opens a range on this thread."},
    {"end", with_nothing<end>, METH_NOARGS,
     "end()\n--\n\nCloses the innermost range that begin() opened on this thread."},
    {"start", as_method(named_event<WEFT_V1_START>), kWithKeywords,
     EVENT_SIGNATURE("start") "Starts a range that may overlap others, and returns its id."},
    {"stop", stop, METH_O, "stop(id, /)\n--\n\nEnds a range of start(), from any thread."},
    {"start_named", as_method(named_event<WEFT_V1_START_NAMED>), kWithKeywords,
     EVENT_SIGNATURE("start_named") "Starts a range that stop_named() ends."},
    {"stop_named", stop_named, METH_O,
     "stop_named(name, /)\n--\n\nEnds this thread's latest of that name, or else any thread's."},
    {"mark", as_method(named_event<WEFT_V1_MARK>), kWithKeywords,
     EVENT_SIGNATURE("mark") "Records an instant."},
    {"counter", as_method(counter), kWithKeywords,
     "counter(name, value, /, *, category='user')\n--\n\n"
     "Records the value that a counter of this process has from now on."},
    {"unique_id", unique_id, METH_NOARGS,
     "unique_id()\n--\n\nA number that no other call gives, in any process. 0 if not traced."},
    {"name_thread", with_text<weft_name_thread>, METH_O,
     "name_thread(name, /)\n--\n\nNames this thread in the trace."},
    {"pause", with_nothing<weft_pause>, METH_NOARGS,
     "pause()\n--\n\nStops recording this process."},
    {"resume", with_nothing<weft_resume>, METH_NOARGS, "resume()\n--\n\nRecords this process."},
    {"pause_thread", with_nothing<weft_pause_thread>, METH_NOARGS,
     "pause_thread()\n--\n\nStops recording this thread."},
    {"resume_thread", with_nothing<weft_resume_thread>, METH_NOARGS,
     "resume_thread()\n--\n\nRecords this thread."},
    {"enable", with_text<weft_enable>, METH_O, "enable(category, /)\n--\n\nTurns a category on."},
    {"disable", with_text<weft_disable>, METH_O,
     "disable(category, /)\n--\n\nTurns a category off."},
    {"is_recording", is_recording, METH_NOARGS,
     "is_recording()\n--\n\nWhether this thread's events are being recorded."},
    {"snapshot", with_text<weft_snapshot>, METH_O,
     "snapshot(reason, /)\n--\n\nHas the collector save what the trace holds, and returns at "
     "once."},

    // For the rest of the package.
    {"span", as_method(span), kWithKeywords},
    {"sync_clock", sync_clock, METH_VARARGS},
    {"is_traced", is_traced, METH_NOARGS},
    {}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "weft._native", nullptr, -1, functions};

}  // namespace

PyMODINIT_FUNC PyInit__native() {
  Object module(PyModule_Create(&definition));
  const bool is_ready = module && add_argument_types(module.get()) &&
                        add_range_type(module.get()) && watch_threads_and_forks();
  return is_ready ? module.release() : nullptr;
}

}  // namespace weft::python
