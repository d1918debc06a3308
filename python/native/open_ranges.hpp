// Pairs each exit from a Range with its entry. One Range can be open many times at once.
#pragma once

#include "events.hpp"

namespace weft::python {

// Ranges that nest on the calling thread.
namespace nested {

// `token` is the probe's, or 0 for a range that is not recorded.
bool push(const PyObject* range, uint32_t token);
// Ends the innermost use of that range. Returns whether there was one, and sets no error.
bool end(const PyObject* range);

}  // namespace nested

// The uses of one Range in blocks that can be suspended. They overlap freely and can move between
// threads, so each is known by its frame.
class SuspendableUses {
 public:
  [[nodiscard]] bool empty() const { return !by_frame_ || PyDict_Size(by_frame_.get()) == 0; }
  // `id` is the probe's, or 0 for a range that is not recorded.
  bool add(const Object& frame, uint64_t id);
  // Ends the latest use by that frame or its nearest caller, or failing that, any. Not for empty().
  bool end(Object frame);

 private:
  bool end_at(PyObject* key, PyObject* use);

  // From a frame's address to a tuple: the id, the count of forks, and the use before or None.
  // A reference to the frame would keep an abandoned generator's variables alive.
  Object by_frame_;
};

// Called once, before any of the above.
bool watch_threads_and_forks();

}  // namespace weft::python
