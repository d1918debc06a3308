// The functions through which another client of CUPTI would take it away from Weft.
#pragma once

#include <cstdint>

#define WEFT_HOOKED_FUNCTIONS(X)            \
  X(cuptiActivityDisable)                   \
  X(cuptiActivityEnable)                    \
  X(cuptiActivityFlushAll)                  \
  X(cuptiActivityRegisterCallbacks)         \
  X(cuptiActivityRegisterTimestampCallback) \
  X(cuptiActivitySetAttribute)              \
  X(cuptiEnableAllDomains)                  \
  X(cuptiEnableCallback)                    \
  X(cuptiEnableDomain)                      \
  X(cuptiFinalize)                          \
  X(cuptiGetCallbackState)                  \
  X(cuptiGetTimestamp)                      \
  X(cuptiSubscribe)                         \
  X(cuptiSubscribe_v2)                      \
  X(cuptiUnsubscribe)

namespace weft::cuda {

// Each of them takes at most four integers or pointers, and returns a CUptiResult.
using AnyFunction = int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

// The plug-in's function that gives the stand-in for one of them, or null to let the call through.
inline constexpr const char* kStandInSymbol = "weft_cupti_stand_in";
using FindStandIn = AnyFunction (*)(const char* name);

}  // namespace weft::cuda
