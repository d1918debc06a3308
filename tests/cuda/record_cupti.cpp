// Writes down all that CUPTI says about a program, for fake_cupti.cpp to say again without a GPU.
//
//   nvcc -shared -Xcompiler -fPIC record_cupti.cpp -lcupti -o record_cupti.so
//   CUDA_INJECTION64_PATH=$PWD/record_cupti.so RECORD_TO=out.txt [RECORD_WHOLE_GRAPHS=1] ./program
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

FILE* out = nullptr;

void on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const char* name = "";
  cuptiGetCallbackName(domain, id, &name);
  const bool is_exit = call.callbackSite == CUPTI_API_EXIT;
  const auto* result = static_cast<const int*>(call.functionReturnValue);
  std::fprintf(out, "%s %d %u %u %d %s\n", is_exit ? "exit" : "enter", domain, id,
               call.correlationId, is_exit && result != nullptr ? *result : 0, name);
}

// Pointers mean nothing in another process, and a device's UUID is nobody's business.
void write_record(std::vector<uint8_t> bytes) {
  const char* name = "";
  const CUpti_ActivityKind kind = reinterpret_cast<CUpti_Activity*>(bytes.data())->kind;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    name = reinterpret_cast<CUpti_ActivityKernel9*>(bytes.data())->name;
  } else if (kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    auto* device = reinterpret_cast<CUpti_ActivityDevice4*>(bytes.data());
    name = device->name;
    std::memset(&device->uuid, 0xab, sizeof device->uuid);
  }
  flockfile(out);
  std::fputs("record ", out);
  for (const uint8_t byte : bytes) std::fprintf(out, "%02x", byte);
  std::fprintf(out, "%s%s\n", *name != '\0' ? " " : "", name);
  funlockfile(out);
}

void lend(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t*>(std::calloc(*size, 1));
  *most_records = 0;
}

void take(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
          size_t used) {
  std::vector<uint8_t*> starts;
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    starts.push_back(reinterpret_cast<uint8_t*>(record));
  }
  starts.push_back(buffer + used);
  for (size_t i = 0; i + 1 < starts.size(); ++i) write_record({starts[i], starts[i + 1]});
  std::free(buffer);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  out = std::fopen(std::getenv("RECORD_TO"), "w");
  uint32_t version = 0;
  cuptiGetVersion(&version);
  std::fprintf(out, "version %u\n", version);
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_callback, nullptr);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiActivityRegisterCallbacks(lend, take);
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_DEVICE,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2}) {
    cuptiActivityEnable(kind);
  }
  if (std::getenv("RECORD_WHOLE_GRAPHS") != nullptr)
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  return static_cast<int>(
      std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }) == 0);
}
