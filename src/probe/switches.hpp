// When the process records: what adapters can ask, and the program's own pause and resume.
#pragma once

#include "probe/probe.hpp"

namespace weft::probe {

// Whether this thread records now, as the windows, pauses and the capture range have it.
WEFT_EXPORT bool is_recording();
WEFT_EXPORT bool category_is_on(std::string_view name);
WEFT_EXPORT bool category_is_on(const Label& label);

WEFT_EXPORT void switch_process(bool is_on);
// `tid` may be kThisThread. Resuming a thread of a paused process lets it record alone.
WEFT_EXPORT void switch_thread(uint32_t tid, bool is_on);
// It takes a name as --trace does, and holds for categories that are yet to come too.
WEFT_EXPORT void switch_category(std::string_view name, bool is_on);

struct Switches {
  uint32_t changes;  // Rises with each change to any of these, or to a category.
  uint32_t count;    // How often the process has started or stopped recording.
  bool is_on;
  // Some thread records, or will in a moment. A runtime that is slow to switch on goes by this.
  bool needs_devices;
  bool has_switched_threads;  // Some thread has been paused or resumed by itself.
};
WEFT_EXPORT Switches switches();
// Sleeps until Switches::changes is no longer `seen`, or for that long.
WEFT_EXPORT void wait_for_change(uint32_t seen, long millis);
// A device adapter says that it has acted on the changes so far, for which `weft ctl` waits.
WEFT_EXPORT void heed(uint32_t changes);

// Called on the thread that has just changed a switch from inside the program, before that call
// returns. It can be called from a signal handler, or in the child of a fork.
using SwitchListener = void (*)();
WEFT_EXPORT std::atomic<SwitchListener>& switch_listener();

// The thread that forks keeps its own switch in the child.
void note_thread_switch();
void restore_thread_switch();

// For a thread that ends.
struct ThreadState;
void forget_thread_switches(ThreadState& thread);

// If the name is that of --capture-range and this instance is wanted, the process records until
// leave_capture_range().
bool enter_capture_range(std::string_view name);
bool is_capture_range(std::string_view name);
void leave_capture_range();

// While a graph is captured, ranges that open are recorded even in a pause, and their names are at
// hand. That holds on all threads, since any can add to the graph, as PyTorch's backward pass does,
// or end the capture. These nest.
WEFT_EXPORT void begin_graph_capture();
WEFT_EXPORT void end_graph_capture();

struct CapturedRange {
  std::string_view category;  // Both last until the thread's next range begins.
  std::string_view name;
};
// Those of them that are open on this thread, over all lanes and outermost first. Returns the part
// that it filled.
WEFT_EXPORT std::span<CapturedRange> captured_ranges(std::span<CapturedRange> into);

}  // namespace weft::probe
