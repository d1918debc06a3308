// The seam between the adapter and OpenCL.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace weft::opencl {

using Dispatch = cl_icd_dispatch;

// What lies below Weft: the next layer, or the loader.
inline Dispatch next{};

// The answer to one of the clGet...Info calls, or zero.
template <class Value, class Get, class Object>
Value info(Get get, Object object, cl_uint what) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return get(object, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <class Get, class Object>
std::string text_info(Get get, Object object, cl_uint what) {
  size_t bytes = 0;
  if (get(object, what, 0, nullptr, &bytes) != CL_SUCCESS) return "";
  std::string text(bytes, '\0');
  get(object, what, bytes, text.data(), nullptr);
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Answers such a call.
inline cl_int answer(const void* value, size_t bytes, size_t room, void* into,
                     size_t* bytes_needed) {
  if (into != nullptr && room < bytes) return CL_INVALID_VALUE;
  if (into != nullptr && bytes > 0) std::memcpy(into, value, bytes);
  if (bytes_needed != nullptr) *bytes_needed = bytes;
  return CL_SUCCESS;
}

}  // namespace weft::opencl
