// Every queue is made with profiling, and events are held until their commands have finished. This
// hides both from the program.
#include "adapters/opencl/queues.hpp"

#include <unordered_map>
#include <utility>

#include "adapters/opencl/calls.hpp"
#include "adapters/opencl/devices.hpp"
#include "base/problem_kinds.hpp"

namespace weft::opencl {
namespace {

using adapter::PendingWork;
using Properties = std::vector<cl_queue_properties>;

struct Queue {
  std::optional<PendingWork::Queue> place;
  bool is_entered = false;  // Until then its place is unknown.
  bool hides_profiling = false;
  Properties given;  // As CL_QUEUE_PROPERTIES_ARRAY is to give them.
};

// A queue's events outlast it, so it stays here until its address is used again.
struct Queues {
  std::mutex mutex;
  std::unordered_map<cl_command_queue, Queue> by_handle;
  uint64_t made = 0;
};
Queues& queues() {
  static auto& all = *new Queues;
  return all;
}

std::atomic<PendingWork*> pending = nullptr;

PendingWork::State poll(void* handle, PendingWork::Times& times) {
  using enum PendingWork::State;
  auto* const event = static_cast<cl_event>(handle);
  cl_int status = -1;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (status < 0) return kFailed;
  if (status != CL_COMPLETE) return status == CL_RUNNING ? kRunning : kWaiting;
  const auto time = [&](cl_profiling_info what) {
    return info<cl_ulong>(next.clGetEventProfilingInfo, event, what);
  };
  times = {time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT),
           time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END)};
  return times.queued != 0 && times.start != 0 && times.end != 0 ? kFinished : kWithoutTimes;
}

// Nothing is entered if the handle is no queue.
std::optional<PendingWork::Queue> enter(cl_command_queue handle) {
  auto* const device_handle =
      info<cl_device_id>(next.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE);
  if (device_handle == nullptr) return std::nullopt;
  const auto flags =
      info<cl_command_queue_properties>(next.clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  const std::scoped_lock lock(queues().mutex);
  Queue& queue = queues().by_handle[handle];
  if (std::exchange(queue.is_entered, true)) return queue.place;
  if ((flags & CL_QUEUE_PROFILING_ENABLE) != 0) {
    Device& device = device_of(device_handle);
    queue.place = {device.id, ++queues().made,
                   (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0, &device.clock};
    if (pending == nullptr) {
      const auto release = [](void* event) { next.clReleaseEvent(static_cast<cl_event>(event)); };
      pending = new PendingWork(probe::Runtime::kOpenCl, "weft-opencl", {poll, release});
    }
  } else {
    probe::report_problem(problem::kDeviceTracingGaps, 1,
                          "an OpenCL queue could not be given profiling");
  }
  return queue.place;
}

// It is looked into only when the first command comes, which under another runtime is never.
void note_made(cl_command_queue handle, bool hides_profiling, Properties given) {
  const std::scoped_lock lock(queues().mutex);
  queues().by_handle[handle] = {.hides_profiling = hides_profiling, .given = std::move(given)};
}

cl_command_queue create(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                        cl_int* error) {
  constexpr auto kEntry = &Dispatch::clCreateCommandQueue;
  ApiCall call = begin_call<kEntry>();
  cl_command_queue queue =
      call_next<kEntry>(call, context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
  const bool hides_profiling = queue != nullptr && (flags & CL_QUEUE_PROFILING_ENABLE) == 0;
  if (queue == nullptr) queue = call_next<kEntry>(call, context, device, flags, error);
  if (queue != nullptr) note_made(queue, hides_profiling, {});
  return queue;
}

cl_command_queue create_with(cl_context context, cl_device_id device,
                             const cl_queue_properties* list, cl_int* error) {
  Properties given;
  for (const cl_queue_properties* key = list; key != nullptr && *key != 0; key += 2) {
    given.insert(given.end(), key, key + 2);
  }
  Properties wanted = given;
  size_t flags = 1;
  while (flags < wanted.size() && wanted[flags - 1] != CL_QUEUE_PROPERTIES) flags += 2;
  if (flags > wanted.size()) wanted.insert(wanted.end(), {CL_QUEUE_PROPERTIES, 0});
  const bool adds_profiling =
      (wanted[flags] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
  wanted[flags] |= CL_QUEUE_PROFILING_ENABLE;
  wanted.push_back(0);
  if (list != nullptr) given.push_back(0);

  constexpr auto kEntry = &Dispatch::clCreateCommandQueueWithProperties;
  ApiCall call = begin_call<kEntry>();
  const cl_queue_properties* with_profiling = wanted.data();
  cl_command_queue queue =
      adds_profiling ? call_next<kEntry>(call, context, device, with_profiling, error) : nullptr;
  const bool hides_profiling = queue != nullptr;
  if (queue == nullptr) queue = call_next<kEntry>(call, context, device, list, error);
  if (queue != nullptr) note_made(queue, hides_profiling, std::move(given));
  return queue;
}

// What the program gave, if the queue has profiling that it didn't ask for.
std::optional<Properties> hidden_behind(cl_command_queue handle) {
  const std::scoped_lock lock(queues().mutex);
  const auto found = queues().by_handle.find(handle);
  const bool hides = found != queues().by_handle.end() && found->second.hides_profiling;
  return hides ? std::optional(found->second.given) : std::nullopt;
}

// The events that Weft holds keep their queues and contexts alive, and show in counts of
// references.
void let_go_of_finished_events() {
  if (PendingWork* work = pending) work->fetch_finished();
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info what, size_t room, void* into,
                  size_t* needed) {
  constexpr auto kEntry = &Dispatch::clGetCommandQueueInfo;
  if (what == CL_QUEUE_REFERENCE_COUNT) let_go_of_finished_events();
  ApiCall call = begin_call<kEntry>();
  const auto given = what == CL_QUEUE_PROPERTIES || what == CL_QUEUE_PROPERTIES_ARRAY
                         ? hidden_behind(queue)
                         : std::nullopt;
  // A driver from before OpenCL 3 doesn't know the second, and is to say so itself.
  if (size_t bytes = 0; given && what == CL_QUEUE_PROPERTIES_ARRAY &&
                        next.clGetCommandQueueInfo(queue, what, 0, nullptr, &bytes) == CL_SUCCESS) {
    return call.note_error(
        answer(given->data(), std::span(*given).size_bytes(), room, into, needed));
  }
  const cl_int error = call_next<kEntry>(call, queue, what, room, into, needed);
  if (given && what == CL_QUEUE_PROPERTIES && error == CL_SUCCESS && into != nullptr) {
    *static_cast<cl_command_queue_properties*>(into) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return error;
}

cl_int profiling_info(cl_event event, auto... rest) {
  ApiCall call = begin_call<&Dispatch::clGetEventProfilingInfo>();
  if (hidden_behind(info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))) {
    return call.note_error(CL_PROFILING_INFO_NOT_AVAILABLE);
  }
  return call_next<&Dispatch::clGetEventProfilingInfo>(call, event, rest...);
}

template <auto kEntry, cl_uint kCount>
void hook_count_of_references(Dispatch& table) {
  hook<kEntry>(table, [](auto object, cl_uint what, auto... rest) {
    if (what == kCount) let_go_of_finished_events();
    return record_call<kEntry>(object, what, rest...);
  });
}

template <auto kEntry>
void hook_release(Dispatch& table) {
  hook<kEntry>(table, [](auto object) {
    let_go_of_finished_events();
    return record_call<kEntry>(object);
  });
}

template <auto kEntry>
void hook_wait(Dispatch& table) {
  hook<kEntry>(table, [](auto... given) {
    const cl_int error = record_call<kEntry>(given...);
    if (PendingWork* work = pending) work->after_wait();
    return error;
  });
}

}  // namespace

std::optional<PendingWork::Queue> queue_of(cl_command_queue handle) {
  {
    const std::scoped_lock lock(queues().mutex);
    const auto found = queues().by_handle.find(handle);
    if (found != queues().by_handle.end() && found->second.is_entered) return found->second.place;
  }
  return enter(handle);
}

PendingWork& pending_work() { return *pending; }

void hook_queues(Dispatch& table) {
  hook<&Dispatch::clCreateCommandQueue>(table, [](auto... given) { return create(given...); });
  hook<&Dispatch::clCreateCommandQueueWithProperties>(
      table, [](auto... given) { return create_with(given...); });
  hook<&Dispatch::clGetCommandQueueInfo>(table, [](auto... given) { return queue_info(given...); });
  hook<&Dispatch::clGetEventProfilingInfo>(table,
                                           [](auto... given) { return profiling_info(given...); });
  hook_count_of_references<&Dispatch::clGetEventInfo, CL_EVENT_REFERENCE_COUNT>(table);
  hook_count_of_references<&Dispatch::clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT>(table);
  hook_release<&Dispatch::clReleaseCommandQueue>(table);
  hook_release<&Dispatch::clReleaseContext>(table);
  hook_wait<&Dispatch::clFinish>(table);
  hook_wait<&Dispatch::clWaitForEvents>(table);
}

}  // namespace weft::opencl
