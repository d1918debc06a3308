// What CUDA's calls do, told from their names, so that calls of later releases are covered too.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft::cuda {

enum class CallKind : uint8_t {
  kOther,  // Getters and the like. They are nearly all calls, and recording them is what costs.
  kLaunch,
  kSubmit,
  kAllocate,
  kCompile,
  kInstantiate,
  kWait,
  kBeginCapture,
  kEndCapture,
  kResume,
  kPause,
};

// The name that programmers write: "cudaLaunchKernel" for "cudaLaunchKernel_ptsz_v7000".
std::string_view plain_name(std::string_view name);

CallKind kind_of_call(std::string_view plain);

bool returns_error_code(std::string_view plain);

// Which of a synchronising call's parameters are a stream and an event; -1 for none.
struct SyncParameters {
  int stream = -1;
  int event = -1;
};
SyncParameters sync_parameters(std::string_view plain);

}  // namespace weft::cuda
