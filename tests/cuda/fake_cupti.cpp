// A libcupti that plays back what record_cupti.cpp wrote, so that the adapter runs without a GPU.
// Like the real one it has one subscriber and one pair of buffer callbacks, and reports only what
// is enabled.
#include <cupti.h>
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr size_t kTopByteOfKind = 3;
constexpr uint8_t kIncomplete = 0x80;

using CallId = std::pair<CUpti_CallbackDomain, CUpti_CallbackId>;

struct Call {
  CallId id;
  CUpti_ApiCallbackSite site;
  uint32_t correlation;
  int result;
};

struct Record {
  std::vector<uint8_t> bytes;
  std::string name;

  template <class T>
  T& as() {
    return *reinterpret_cast<T*>(bytes.data());
  }
  CUpti_ActivityKind kind() { return as<CUpti_Activity>().kind; }

  template <class T>
  std::vector<size_t> start_and_end() {
    return {offsetof(T, start), offsetof(T, end)};
  }
  std::vector<size_t> time_offsets() {
    switch (kind()) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return start_and_end<CUpti_ActivityKernel9>();
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return start_and_end<CUpti_ActivityMemcpy5>();
      case CUPTI_ACTIVITY_KIND_MEMSET:
        return start_and_end<CUpti_ActivityMemset4>();
      case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        return start_and_end<CUpti_ActivityGraphTrace>();
      case CUPTI_ACTIVITY_KIND_MEMORY2:
        return {offsetof(CUpti_ActivityMemory3, timestamp)};
      default:
        return {};
    }
  }
  uint64_t& time_at(size_t offset) { return *reinterpret_cast<uint64_t*>(&bytes[offset]); }
};

struct Fake {
  uint32_t version = 0;
  std::vector<Call> calls;
  std::list<Record> records;
  std::map<CallId, std::string> names;
  std::map<CUpti_ActivityKind, size_t> sizes;

  std::recursive_mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::set<CallId> enabled_calls;
  std::set<CUpti_ActivityKind> enabled_kinds;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::list<Record> issued;
  // Work with no times has not finished. It and all work after it are marked, and held back.
  std::vector<uint8_t*> incomplete;
  uint8_t* held = nullptr;
  size_t held_size = 0;
  size_t held_used = 0;

  Fake() {
    const char* path = std::getenv("FAKE_CUPTI_RECORDING");
    std::ifstream file(path != nullptr ? path : "");
    for (std::string line; std::getline(file, line);) read(std::istringstream(line));
  }

  void read(std::istringstream line) {
    std::string word;
    line >> word;
    if (word == "version") {
      line >> version;
    } else if (word == "record") {
      Record& record = records.emplace_back();
      std::getline(line >> word >> std::ws, record.name);
      for (size_t at = 0; at < word.size(); at += 2) {
        record.bytes.push_back(std::stoi(word.substr(at, 2), nullptr, 16));
      }
      sizes[record.kind()] = record.bytes.size();
      if (record.kind() == CUPTI_ACTIVITY_KIND_DEVICE) {
        record.as<CUpti_ActivityDevice4>().name = record.name.c_str();
      } else if (record.kind() == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        record.as<CUpti_ActivityKernel9>().name = record.name.c_str();
      }
    } else {
      Call call{.site = word == "exit" ? CUPTI_API_EXIT : CUPTI_API_ENTER};
      int domain = 0;
      line >> domain >> call.id.second >> call.correlation >> call.result >> word;
      call.id.first = static_cast<CUpti_CallbackDomain>(domain);
      names[call.id] = word;
      calls.push_back(call);
    }
  }
};

Fake& fake() {
  static auto* const instance = new Fake;  // in use until the very end
  return *instance;
}

uint64_t wall_clock() { return std::chrono::system_clock::now().time_since_epoch().count(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// What the driver does as it starts.
void fake_cuda_start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return;
  reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
}

// Makes the recorded calls, and then has the recorded work happen, starting now.
void fake_cuda_play() {
  Fake& self = fake();
  for (Call& call : self.calls) {
    std::array<void*, 2> parameters{};
    const CUpti_CallbackData data{.callbackSite = call.site,
                                  .functionParams = parameters.data(),
                                  .functionReturnValue = &call.result,
                                  .correlationId = call.correlation};
    if (self.enabled_calls.contains(call.id)) {
      self.callback(self.user_data, call.id.first, call.id.second, &data);
    }
  }
  uint64_t first = UINT64_MAX;
  for (Record& record : self.records) {
    for (const size_t offset : record.time_offsets()) {
      if (record.time_at(offset) != 0) first = std::min(first, record.time_at(offset));
    }
  }
  const uint64_t shift = wall_clock() + 10'000 - first;
  const std::scoped_lock lock(self.mutex);
  for (Record record : self.records) {
    for (const size_t offset : record.time_offsets()) {
      if (record.time_at(offset) != 0) record.time_at(offset) += shift;
    }
    if (self.enabled_kinds.contains(record.kind())) self.issued.push_back(record);
  }
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  Fake& self = fake();
  const std::scoped_lock lock(self.mutex);
  for (Record& record : std::exchange(self.issued, {})) {
    size_t most_records = 0;
    if (self.held == nullptr) self.request(&self.held, &self.held_size, &most_records);
    uint8_t* copy = self.held + std::exchange(self.held_used, self.held_used + record.bytes.size());
    std::memcpy(copy, record.bytes.data(), record.bytes.size());
    const std::vector<size_t> times = record.time_offsets();
    if (times.size() == 2 && (record.time_at(times[0]) == 0 || !self.incomplete.empty())) {
      *self.incomplete.emplace_back(copy + kTopByteOfKind) = kIncomplete;
    }
  }
  if (self.held != nullptr &&
      (self.incomplete.empty() || flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
    for (uint8_t* mark : std::exchange(self.incomplete, {})) *mark = 0;
    self.complete(nullptr, 0, std::exchange(self.held, nullptr), self.held_size,
                  std::exchange(self.held_used, 0));
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr
                      ? buffer
                      : reinterpret_cast<uint8_t*>(*record) + fake().sizes.at((*record)->kind);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (*next == 0 || next[kTopByteOfKind] == kIncomplete) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  fake().request = request;
  fake().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  fake().enabled_kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  fake().enabled_kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* data) {
  if (fake().callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  fake().callback = callback;
  fake().user_data = data;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&fake());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  fake().callback = nullptr;
  fake().enabled_calls.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  fake().enabled_calls.erase({domain, id});
  if (enable != 0) fake().enabled_calls.insert({domain, id});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
  for (const auto& [id, name] : fake().names) {
    if (id.first == domain) cuptiEnableCallback(enable, handle, domain, id.second);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  const auto found = fake().names.find({domain, id});
  if (found == fake().names.end()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = found->second.c_str();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                              size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}

// A handle is its own id.
CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t /*per_thread*/,
                               uint32_t* id) {
  *id = reinterpret_cast<uintptr_t>(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* now) {
  *now = wall_clock();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = fake().version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "an error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/, size_t* /*size*/,
                                      void* /*value*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushPeriod(uint32_t /*millis*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiFinalize() { return cuptiUnsubscribe(nullptr); }
CUptiResult cuptiGetLastError() { return CUPTI_SUCCESS; }

}  // extern "C"
#pragma GCC visibility pop
