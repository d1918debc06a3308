// A libcupti that plays back what record_cupti.cpp wrote, so that the adapter runs without a GPU.
// Like the real one it has one subscriber and one pair of buffer callbacks, reports only what is
// enabled, writes a call's records while it runs, and completes them in order of launch.
//
// Tests can add these lines to a recording:
//   part NAME                       starts a part that is played by itself
//   step TEXT                       has the program do something at this point
//   node HANDLE ID                  gives a graph's node an id
//   resource CALLBACK HANDLE OTHER  is a callback about a node and its original
#include "fake_cupti.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr size_t kTopByteOfKind = 3;
constexpr uint8_t kIncomplete = 0x80;

using CallId = std::pair<CUpti_CallbackDomain, CUpti_CallbackId>;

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

  // Null if it has none.
  uint32_t* correlation() {
    const auto at = [&](size_t offset) { return reinterpret_cast<uint32_t*>(&bytes[offset]); };
    switch (kind()) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return at(offsetof(CUpti_ActivityKernel9, correlationId));
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return at(offsetof(CUpti_ActivityMemcpy5, correlationId));
      case CUPTI_ACTIVITY_KIND_MEMSET:
        return at(offsetof(CUpti_ActivityMemset4, correlationId));
      case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        return at(offsetof(CUpti_ActivityGraphTrace, correlationId));
      case CUPTI_ACTIVITY_KIND_MEMORY2:
        return at(offsetof(CUpti_ActivityMemory3, correlationId));
      default:
        return nullptr;
    }
  }
};

// A record in a buffer, with the times that it will get. Work with no times never finishes.
struct Issued {
  Record record;
  uint8_t* place;
  bool has_times = false;
};

struct Performance;

struct Part {
  std::vector<std::function<void(Performance&)>> lines;
  std::list<Record> records;
  uint32_t highest_correlation = 0;
};

// One playing of a part.
struct Performance {
  TakeStep take_step;
  uint32_t correlation_offset;
  std::list<Record> unissued;
  std::vector<std::shared_ptr<Issued>> issued;
};

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  size_t used = 0;
};

uint64_t wall_clock() { return std::chrono::system_clock::now().time_since_epoch().count(); }

struct Fake {
  uint32_t version = 0;
  std::map<std::string, Part> parts;
  std::map<CallId, std::string> names;
  std::map<CUpti_ActivityKind, size_t> sizes;
  std::atomic<uint32_t> correlations_used = 0;

  std::recursive_mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::set<CallId> enabled_calls;
  std::set<CUpti_ActivityKind> enabled_kinds;
  std::map<uintptr_t, uint64_t> node_ids;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::deque<Buffer> buffers;
  std::deque<std::shared_ptr<Issued>> incomplete;
  size_t lag = 0;

  Fake() {
    const char* path = std::getenv("FAKE_CUPTI_RECORDING");
    std::ifstream file(path != nullptr ? path : "");
    Part* part = &parts[""];
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("part ")) {
        part = &parts[line.substr(5)];
      } else {
        read(std::istringstream(line), *part);
      }
    }
  }

  void read(std::istringstream line, Part& part) {
    std::string word;
    line >> word;
    if (word == "version") {
      line >> version;
    } else if (word == "record") {
      read_record(line, part.records.emplace_back());
    } else if (word == "step") {
      std::getline(line >> std::ws, word);
      part.lines.emplace_back([word](Performance& play) { play.take_step(word.c_str()); });
    } else if (word == "node") {
      std::array<uint64_t, 2> node{};
      line >> node[0] >> node[1];
      part.lines.emplace_back([=, this](Performance&) {
        const std::scoped_lock lock(mutex);
        node_ids[node[0]] = node[1];
      });
    } else if (word == "resource") {
      read_resource(line, part);
    } else {
      read_call(word == "exit" ? CUPTI_API_EXIT : CUPTI_API_ENTER, line, part);
    }
  }

  void read_record(std::istream& line, Record& record) {
    std::string digits;
    std::getline(line >> digits >> std::ws, record.name);
    for (size_t at = 0; at < digits.size(); at += 2) {
      record.bytes.push_back(std::stoi(digits.substr(at, 2), nullptr, 16));
    }
    sizes[record.kind()] = record.bytes.size();
    if (record.kind() == CUPTI_ACTIVITY_KIND_DEVICE) {
      record.as<CUpti_ActivityDevice4>().name = record.name.c_str();
    } else if (record.kind() == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      record.as<CUpti_ActivityKernel9>().name = record.name.c_str();
    }
  }

  void read_resource(std::istream& line, Part& part) {
    CUpti_CallbackId id = 0;
    std::array<uintptr_t, 2> handles{};
    line >> id >> handles[0] >> handles[1];
    names[{CUPTI_CB_DOMAIN_RESOURCE, id}] = "resource " + std::to_string(id);
    part.lines.emplace_back([=, this](Performance&) {
      CUpti_GraphData graph{.node = reinterpret_cast<CUgraphNode>(handles[0]),
                            .originalNode = reinterpret_cast<CUgraphNode>(handles[1])};
      const CUpti_ResourceData data{.resourceDescriptor = &graph};
      call_back({CUPTI_CB_DOMAIN_RESOURCE, id}, &data);
    });
  }

  void read_call(CUpti_ApiCallbackSite site, std::istream& line, Part& part) {
    int domain = 0;
    CallId id;
    uint32_t correlation = 0;
    int result = 0;
    line >> domain >> id.second >> correlation >> result;
    id.first = static_cast<CUpti_CallbackDomain>(domain);
    line >> names[id];
    part.highest_correlation = std::max(part.highest_correlation, correlation);
    part.lines.emplace_back([=, this](Performance& play) {
      if (site == CUPTI_API_EXIT) issue(play, correlation);
      std::array<void*, 2> parameters{};
      int returned = result;
      const CUpti_CallbackData data{.callbackSite = site,
                                    .functionParams = parameters.data(),
                                    .functionReturnValue = &returned,
                                    .correlationId = correlation + play.correlation_offset};
      call_back(id, &data);
    });
  }

  void call_back(CallId id, const void* data) {
    std::unique_lock lock(mutex);
    if (!enabled_calls.contains(id)) return;
    lock.unlock();
    callback(user_data, id.first, id.second, data);
  }

  // Writes the records of one call, or all that are left.
  void issue(Performance& play, std::optional<uint32_t> correlation) {
    const std::scoped_lock lock(mutex);
    play.unissued.remove_if([&](Record& record) {
      uint32_t* own = record.correlation();
      if (correlation && (own == nullptr || *own != *correlation)) return false;
      if (own != nullptr) *own += play.correlation_offset;
      if (enabled_kinds.contains(record.kind())) write(play, record);
      return true;
    });
  }

  void write(Performance& play, const Record& record) {
    if (buffers.empty() || buffers.back().used + record.bytes.size() > buffers.back().size) {
      size_t most_records = 0;
      Buffer& fresh = buffers.emplace_back();
      request(&fresh.bytes, &fresh.size, &most_records);
    }
    uint8_t* place = buffers.back().bytes + buffers.back().used;
    buffers.back().used += record.bytes.size();
    Record blank = record;
    for (const size_t offset : blank.time_offsets()) blank.time_at(offset) = 0;
    blank.bytes[kTopByteOfKind] = kIncomplete;
    publish(blank, place);
    play.issued.push_back(incomplete.emplace_back(std::make_shared<Issued>(record, place)));
  }

  // The kind comes last, since the adapter reads buffers that are being written.
  static void publish(Record& record, uint8_t* place) {
    constexpr size_t kKindBytes = sizeof(uint32_t);
    std::copy(record.bytes.begin() + kKindBytes, record.bytes.end(), place + kKindBytes);
    std::atomic_ref(*reinterpret_cast<uint32_t*>(place)) = record.as<uint32_t>();
  }

  // The work happens once the calls have been made.
  void play(const Part& part, TakeStep take_step) {
    Performance play{take_step, correlations_used.fetch_add(part.highest_correlation),
                     part.records};
    for (const auto& line : part.lines) line(play);
    issue(play, std::nullopt);

    const std::scoped_lock lock(mutex);
    std::vector<uint64_t*> times;
    for (const auto& issued : play.issued) {
      Record& record = issued->record;
      issued->has_times = true;
      for (const size_t offset : record.time_offsets()) {
        issued->has_times = record.time_at(offset) != 0;
        if (issued->has_times) times.push_back(&record.time_at(offset));
      }
    }
    uint64_t first = UINT64_MAX;
    for (const uint64_t* time : times) first = std::min(first, *time);
    const uint64_t shift = wall_clock() + 10'000 - first;
    for (uint64_t* time : times) *time += shift;
  }

  void flush(bool is_forced) {
    const std::scoped_lock lock(mutex);
    while (!incomplete.empty() &&
           (is_forced || (incomplete.front()->has_times && incomplete.size() > lag))) {
      Issued& first = *incomplete.front();
      if (first.has_times) publish(first.record, first.place);
      first.place[kTopByteOfKind] = 0;
      incomplete.pop_front();
    }
    for (; !buffers.empty(); buffers.pop_front()) {
      const Buffer& first = buffers.front();
      const uint8_t* waiting = incomplete.empty() ? nullptr : incomplete.front()->place;
      if (waiting >= first.bytes && waiting < first.bytes + first.size) break;
      complete(nullptr, 0, first.bytes, first.size, first.used);
    }
  }
};

Fake& fake() {
  static auto* const instance = new Fake;  // in use until the very end
  return *instance;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void fake_cuda_start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return;
  reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
}

void fake_cuda_play(const char* part, TakeStep take_step) {
  fake().play(fake().parts.at(part), take_step);
}

void fake_cuda_lag(size_t records) {
  const std::scoped_lock lock(fake().mutex);
  fake().lag = records;
}

bool fake_cuda_has_kind(int kind) {
  const std::scoped_lock lock(fake().mutex);
  return fake().enabled_kinds.contains(static_cast<CUpti_ActivityKind>(kind));
}

bool fake_cuda_has_callback(const char* name) {
  const std::scoped_lock lock(fake().mutex);
  return std::ranges::any_of(fake().names, [&](const auto& call) {
    return call.second.starts_with(name) && fake().enabled_calls.contains(call.first);
  });
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  fake().flush(flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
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
  const std::scoped_lock lock(fake().mutex);
  fake().enabled_kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  const std::scoped_lock lock(fake().mutex);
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
  const std::scoped_lock lock(fake().mutex);
  fake().callback = nullptr;
  fake().enabled_calls.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const std::scoped_lock lock(fake().mutex);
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

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  const std::scoped_lock lock(fake().mutex);
  *id = fake().node_ids.at(reinterpret_cast<uintptr_t>(node));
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
