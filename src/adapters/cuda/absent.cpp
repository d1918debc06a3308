// Takes the adapter's place in a build without CUDA's headers, so that device work is never missing
// from a trace in silence.
#include "base/diagnosis.hpp"
#include "base/problem_kinds.hpp"
#include "probe/probe.hpp"

namespace {

constexpr const char* kWhy =
    "this Weft was built without the headers of CUDA 12.8 or later; set CUDA_HOME, or put "
    "micromamba on the PATH, and run ./dev build again";

}  // namespace

extern "C" WEFT_EXPORT int InitializeInjection() {
  weft::probe::report_problem(weft::problem::kDeviceNotTraced, 1, kWhy);
  return 1;
}

extern "C" WEFT_EXPORT weft::Diagnosis weft_diagnose() { return {false, kWhy}; }
