// Prints for each kernel how long it ran, and how long it had waited since its launch began.
//
//   c++ -std=c++17 -shared -fPIC -Iinclude examples/tools/queue_times.cpp -o queue_times.so
//   weft run --tool queue_times.so -- PROGRAM
//
// A launch and its kernels arrive in any order, so they are gathered under their id until it is
// retired. All of that happens on the tool's background thread, and needs no lock.
#include <weft/tool.h>

#include <cstdio>
#include <map>
#include <unordered_map>
#include <vector>

namespace {

struct Kernel {
  uint32_t device, operation;
  uint64_t start, end;
};
struct Launch {
  uint64_t start = 0;
  std::vector<Kernel> kernels;  // A graph has many, and a launch that failed has none.
};
struct Totals {
  double count = 0, waited = 0, ran = 0;
};

const weft_tool_api* api;
std::unordered_map<uint64_t, Launch> in_flight;
std::map<std::pair<uint32_t, uint32_t>, Totals> totals;  // By device and kernel.

void gather(void* /*data*/, const weft_tool_record* const* records, size_t count,
            uint64_t /*dropped*/) {
  for (size_t i = 0; i < count; ++i) {
    const weft_tool_record& record = *records[i];
    if (record.id == 0 || record.operation == 0) continue;
    Launch& launch = in_flight[record.id];
    if (record.kind == WEFT_TOOL_CALL) {
      launch.start = record.start;
    } else {
      launch.kernels.push_back({record.device, record.operation, record.start, record.end});
    }
  }
}

void add_up(void* /*data*/, uint64_t id) {
  const Launch& launch = in_flight[id];
  for (const Kernel& kernel : launch.kernels) {
    Totals& total = totals[{kernel.device, kernel.operation}];
    total.count += 1;
    total.waited += static_cast<double>(static_cast<int64_t>(kernel.start - launch.start));
    total.ran += static_cast<double>(kernel.end - kernel.start);
  }
  in_flight.erase(id);
}

void print(void* /*data*/) {
  for (const auto& [key, total] : totals) {
    const weft_tool_device* device = api->device(key.first);
    std::fprintf(stderr, "%s: %.0f x %s waited %.1f us and ran %.1f us on average\n",
                 device != nullptr ? device->name : "?", total.count,
                 api->operation(key.second)->demangled, total.waited / total.count / 1e3,
                 total.ran / total.count / 1e3);
  }
}

}  // namespace

WEFT_TOOL(weft) {
  api = weft;
  const weft_tool_selector wanted[] = {{"cuda", nullptr}, {"kernel", nullptr}};
  weft_tool_options options{};
  options.selectors = wanted;
  options.selector_count = 2;
  options.on_records = gather;
  options.on_retire = add_up;
  options.on_finish = print;
  weft->start(weft->new_context(&options));
  return nullptr;
}
