// The seam between the adapter and CUPTI: every function that it calls, bound at run time.
#pragma once

#include <cupti.h>

#include <string>
#include <string_view>

namespace weft::cuda {

// CUDA 12.0 has all of these.
#define WEFT_CUPTI_FUNCTIONS(X)        \
  X(cuptiActivityDisable)              \
  X(cuptiActivityEnable)               \
  X(cuptiActivityFlushAll)             \
  X(cuptiActivityFlushPeriod)          \
  X(cuptiActivityGetNextRecord)        \
  X(cuptiActivityGetNumDroppedRecords) \
  X(cuptiActivityRegisterCallbacks)    \
  X(cuptiActivitySetAttribute)         \
  X(cuptiEnableCallback)               \
  X(cuptiEnableDomain)                 \
  X(cuptiGetCallbackName)              \
  X(cuptiGetGraphNodeId)               \
  X(cuptiGetLastError)                 \
  X(cuptiGetResultString)              \
  X(cuptiGetStreamIdEx)                \
  X(cuptiGetTimestamp)                 \
  X(cuptiGetVersion)                   \
  X(cuptiSubscribe)                    \
  X(cuptiUnsubscribe)

struct Cupti {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define WEFT_DECLARE(name) decltype(&::name) name = nullptr;
  WEFT_CUPTI_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE

  std::string path;
  std::string failure;  // Why it can't be used, or empty.

  [[nodiscard]] std::string describe(std::string_view call, CUptiResult result) const;
};

// Takes the libcupti that the program has loaded, since two in one process get in each other's way.
// Failing that it tries $WEFT_CUPTI, the folders of the program's CUDA runtime, and the system's.
Cupti load_cupti();

// A function of the CUDA driver, or null without one.
void* driver_function(const char* name);

// As 12090 for 12.9, or 0 without a driver.
int driver_version();

}  // namespace weft::cuda
