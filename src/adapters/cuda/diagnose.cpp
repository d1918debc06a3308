#include "adapters/cuda/cupti.hpp"
#include "base/diagnosis.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {
namespace {

// Returns whether device work could be recorded.
bool examine(std::string& detail) {
  const int version = driver_version();
  if (version == 0) {
    detail = "the adapter is built, but there is no NVIDIA driver (libcuda.so.1)";
    return false;
  }
  const std::string driver = "a driver for CUDA " + std::to_string(version / 1000) + "." +
                             std::to_string(version % 1000 / 10);
  int devices = 0;
  reinterpret_cast<decltype(&cuInit)>(driver_function("cuInit"))(0);
  reinterpret_cast<decltype(&cuDeviceGetCount)>(driver_function("cuDeviceGetCount"))(&devices);
  if (devices == 0) {
    detail =
        "there is " + driver + ", but it sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    return false;
  }

  const Cupti cupti = load_cupti();
  detail = cupti.failure;
  if (!detail.empty()) return false;
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  if (const CUptiResult result = cupti.cuptiSubscribe(&subscriber, ignore, nullptr)) {
    detail = cupti.describe("cuptiSubscribe", result);
    return false;
  }
  cupti.cuptiUnsubscribe(subscriber);
  detail = std::to_string(devices) + (devices == 1 ? " GPU, " : " GPUs, ") + driver + ", and " +
           cupti.path + " for programs that bring no CUPTI of their own";
  return true;
}

}  // namespace

extern "C" WEFT_EXPORT Diagnosis weft_diagnose() {
  static std::string detail;
  const bool works = examine(detail);
  return {works, detail.c_str()};
}

}  // namespace weft::cuda
