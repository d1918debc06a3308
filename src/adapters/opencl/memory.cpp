// OpenCL's memory belongs to a context. It is put down to that context's first device.
#include <vector>

#include "adapters/common/allocations.hpp"
#include "adapters/opencl/calls.hpp"
#include "adapters/opencl/devices.hpp"

namespace weft::opencl {
namespace {

using adapter::Allocations;

Allocations& allocations() {
  static auto& all = *new Allocations;
  return all;
}

uint64_t first_device_of(cl_context context) {
  std::vector<cl_device_id> devices(
      std::max(1U, info<cl_uint>(next.clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES)));
  const cl_int error = next.clGetContextInfo(
      context, CL_CONTEXT_DEVICES, std::span(devices).size_bytes(), devices.data(), nullptr);
  return error == CL_SUCCESS ? device_of(devices[0]).id : wire::SpanPlace::kHost;
}

// It has no address, so its handle stands for one. An image over a buffer takes no memory.
void note_object(uint64_t link, cl_context context, cl_mem object) {
  if (info<cl_mem>(next.clGetMemObjectInfo, object, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr) return;
  const auto flags = info<cl_mem_flags>(next.clGetMemObjectInfo, object, CL_MEM_FLAGS);
  const bool is_on_host = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0;
  allocations().allocated(link, is_on_host ? wire::SpanPlace::kHost : first_device_of(context),
                          is_on_host ? "pinned" : "device", object,
                          info<size_t>(next.clGetMemObjectInfo, object, CL_MEM_SIZE));
  // A release is only a free if it is the last, and no command still needs the object.
  if (next.clSetMemObjectDestructorCallback != nullptr) {
    next.clSetMemObjectDestructorCallback(
        object, [](cl_mem gone, void*) { allocations().freed(0, gone); }, nullptr);
  }
}

template <auto... kEntries>
void hook_creation(Dispatch& table) {
  const auto hook_one = [&]<auto kEntry> {
    hook<kEntry>(table, [](cl_context context, auto... rest) {
      ApiCall call = begin_call<kEntry>(&Allocations::label());
      cl_mem object = call_next<kEntry>(call, context, rest...);
      if (object != nullptr && call.records_work()) note_object(call.link(), context, object);
      return object;
    });
  };
  (hook_one.template operator()<kEntries>(), ...);
}

}  // namespace

void hook_memory(Dispatch& table) {
  using D = Dispatch;
  hook_creation<&D::clCreateBuffer, &D::clCreateBufferWithProperties, &D::clCreateImage,
                &D::clCreateImageWithProperties, &D::clCreateImage2D, &D::clCreateImage3D,
                &D::clCreatePipe>(table);
  hook<&D::clSVMAlloc>(
      table, [](cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
        ApiCall call = begin_call<&D::clSVMAlloc>(&Allocations::label());
        void* address = next.clSVMAlloc(context, flags, bytes, alignment);
        if (address == nullptr) {
          call.note_error(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        } else if (call.records_work()) {
          allocations().allocated(call.link(), first_device_of(context), "managed", address, bytes);
        }
        return address;
      });
  // Marked first, since another thread can get the address at once.
  hook<&D::clSVMFree>(table, [](cl_context context, void* address) {
    const ApiCall call = begin_call<&D::clSVMFree>(&Allocations::label());
    allocations().freed(call.link(), address);
    next.clSVMFree(context, address);
  });
  hook<&D::clEnqueueSVMFree>(table, [](cl_command_queue queue, cl_uint count, void** addresses,
                                       auto free_them, auto... rest) {
    const cl_int error =
        record_call<&D::clEnqueueSVMFree>(queue, count, addresses, free_them, rest...);
    if (error == CL_SUCCESS && free_them == nullptr) {
      for (void* address : std::span(addresses, count)) allocations().freed(0, address);
    }
    return error;
  });
}

}  // namespace weft::opencl
