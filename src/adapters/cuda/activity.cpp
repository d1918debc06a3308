// Each record is read through the struct of CUDA 12.0. Later releases only add fields at the end.
#include "adapters/cuda/activity.hpp"

#include <bit>
#include <vector>

#include "adapters/common/uuid.hpp"
#include "base/captured_path.hpp"
#include "base/problem_kinds.hpp"

namespace weft::cuda {
namespace {

using enum ValueType;
using probe::Key;

// Each list ends with these two, which only work from a graph has.
constexpr size_t kGraphKeys = 2;
constexpr auto kKernelKeys = std::to_array<Key>({{"launch", kLinkIn},
                                                 {"grid_x", kUnsigned},
                                                 {"grid_y", kUnsigned},
                                                 {"grid_z", kUnsigned},
                                                 {"block_x", kUnsigned},
                                                 {"block_y", kUnsigned},
                                                 {"block_z", kUnsigned},
                                                 {"registers", kUnsigned},
                                                 {"static_shared_memory", kBytes},
                                                 {"dynamic_shared_memory", kBytes},
                                                 {"local_memory", kBytes},
                                                 {"graph", kUnsigned},
                                                 {"node", kUnsigned}});
constexpr auto kTransferKeys = std::to_array<Key>(
    {{"launch", kLinkIn}, {"bytes", kBytes}, {"graph", kUnsigned}, {"node", kUnsigned}});
constexpr auto kWholeGraphKeys = std::to_array<Key>({{"launch", kLinkIn}, {"graph", kUnsigned}});
constexpr auto kMemoryKeys =
    std::to_array<Key>({{"launch", kLinkIn}, {"bytes", kBytes}, {"address", kAddress}});

constinit const WorkLabels kKernel({Role::kSpan, kSymbol, "kernel", kKernelKeys}, "", kGraphKeys);
constinit const WorkLabels kCollective({Role::kSpan, kSymbol | kCommunication, "kernel",
                                        kKernelKeys},
                                       "", kGraphKeys);
constinit const WorkLabels kStuckKernel({Role::kUnfinishedSpan, kSymbol, "kernel",
                                         std::span(kKernelKeys).first(1)},
                                        "", 0);
constinit const WorkLabels kStuckCollective({Role::kUnfinishedSpan, kSymbol | kCommunication,
                                             "kernel", std::span(kKernelKeys).first(1)},
                                            "", 0);
constinit const WorkLabels kMemset({Role::kSpan, 0, "memset", kTransferKeys}, "memset", kGraphKeys);
constinit const WorkLabels kWholeGraph({Role::kSpan, 0, "graph", kWholeGraphKeys}, "", 0);
constinit const WorkLabels kMemory({Role::kMark, 0, "alloc", kMemoryKeys}, "", 0);

// In the order of CUpti_ActivityMemcpyKind and CUpti_ActivityMemoryKind.
constexpr auto kDirections = std::to_array<std::string_view>(
    {"unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"});
constexpr auto kMemoryKinds = std::to_array<std::string_view>(
    {"unknown", "pageable", "pinned", "device", "array", "managed", "static", "managed static"});

std::string_view word(std::span<const std::string_view> words, size_t index) {
  return words[index < words.size() ? index : 0];
}

// The name says what decides a copy's speed: its direction, and whether the host's side is pinned.
std::string name_of_copy(uint8_t direction, uint8_t source, uint8_t destination) {
  std::string name = std::string("copy ").append(word(kDirections, direction));
  for (const uint8_t host :
       {CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED}) {
    if (source == host || destination == host) return name.append(" ").append(kMemoryKinds[host]);
  }
  return name;
}

template <class Record>
wire::SpanPlace place_of(const Record& record) {
  return {record.deviceId, record.streamId, wire::Clock::kRealtime, record.start, record.end};
}

void describe(const CUpti_ActivityDevice4& device) {
  if (device.isCudaVisible == 0) return;
  const auto number = [](uint64_t value) { return std::to_string(value); };
  const std::vector<std::pair<std::string_view, std::string>> texts = {
      {"compute_capability",
       number(device.computeCapabilityMajor) + "." + number(device.computeCapabilityMinor)},
      {"compute_units", number(device.numMultiprocessors)},
      {"clock_hz", number(device.coreClockRate * uint64_t{1000})},
      {"memory_bytes", number(device.globalMemorySize)},
      {"memory_bytes_per_second", number(device.globalMemoryBandwidth * 1000)},
      {"l2_cache_bytes", number(device.l2CacheSize)},
      {"copy_engines", number(device.numMemcpyEngines)},
      {"warp_size", number(device.numThreadsPerWarp)},
      {"max_warps_per_unit", number(device.maxWarpsPerMultiprocessor)},
      {"max_blocks_per_unit", number(device.maxBlocksPerMultiprocessor)},
      {"max_registers_per_unit", number(device.maxRegistersPerMultiprocessor)},
      {"max_shared_memory_per_unit", number(device.maxSharedMemoryPerMultiprocessor)},
      {"max_threads_per_block", number(device.maxThreadsPerBlock)},
      {"max_registers_per_block", number(device.maxRegistersPerBlock)},
      {"max_shared_memory_per_block", number(device.maxSharedMemoryPerBlock)},
  };
  std::vector<probe::Constant> properties;
  properties.reserve(texts.size());
  for (const auto& [name, text] : texts) properties.push_back({name, text});
  probe::describe_device(device.id, device.name != nullptr ? device.name : "",
                         adapter::uuid_text(std::bit_cast<adapter::Uuid>(
                             device.isMigEnabled != 0 ? device.migUuid : device.uuid)),
                         properties);
}

// A kernel of internal linkage in relocatable code has its file's name in front of its symbol, as
// in
// "__nv_static_32__1a2b3c4d_10_onerank_cu_5e6f7a8b__ZN...".
std::string_view symbol_of(const CUpti_ActivityKernel9& kernel) {
  std::string_view symbol = kernel.name != nullptr ? kernel.name : "unnamed";
  const size_t mangled =
      symbol.starts_with("__nv_static_") ? symbol.find("__Z") : std::string_view::npos;
  if (mangled != std::string_view::npos) symbol.remove_prefix(mangled + 1);
  return symbol;
}

}  // namespace

bool is_communication(std::string_view symbol) {
  if (symbol.find("oneRankReduce") != std::string_view::npos) return true;
  if (symbol.starts_with("_Z"))
    symbol.remove_prefix(std::min(symbol.find_first_not_of("0123456789LN", 2), symbol.size()));
  return symbol.starts_with("nccl");
}

bool Activity::is_work(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || kind == CUPTI_ACTIVITY_KIND_KERNEL ||
         kind == CUPTI_ACTIVITY_KIND_MEMCPY || kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ||
         kind == CUPTI_ACTIVITY_KIND_MEMSET || kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE ||
         kind == CUPTI_ACTIVITY_KIND_MEMORY2;
}

void Activity::record(const CUpti_Activity& activity) {
  const void* any = &activity;
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
      return kernel(*static_cast<const CUpti_ActivityKernel9*>(any));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return copy(*static_cast<const CUpti_ActivityMemcpy5*>(any));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return copy(*static_cast<const CUpti_ActivityMemcpyPtoP4*>(any));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return memset(*static_cast<const CUpti_ActivityMemset4*>(any));
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return graph(*static_cast<const CUpti_ActivityGraphTrace*>(any));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return memory(*static_cast<const CUpti_ActivityMemory3*>(any));
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return describe(*static_cast<const CUpti_ActivityDevice4*>(any));
    default:
      return;  // A guest's.
  }
}

void Activity::kernel(const CUpti_ActivityKernel9& kernel) {
  const std::string_view symbol = symbol_of(kernel);
  const auto size = [](int32_t value) { return static_cast<uint64_t>(value); };
  std::array<uint64_t, kKernelKeys.size()> values = {0,
                                                     size(kernel.gridX),
                                                     size(kernel.gridY),
                                                     size(kernel.gridZ),
                                                     size(kernel.blockX),
                                                     size(kernel.blockY),
                                                     size(kernel.blockZ),
                                                     kernel.registersPerThread,
                                                     size(kernel.staticSharedMemory),
                                                     size(kernel.dynamicSharedMemory),
                                                     kernel.localMemoryPerThread,
                                                     kernel.graphId,
                                                     kernel.graphNodeId};
  write({kKernels, kernel.correlationId, place_of(kernel), kernel.graphNodeId, symbol},
        is_communication(symbol) ? kCollective : kKernel, values);
}

void Activity::record_stuck(const CUpti_ActivityKernel9& kernel, uint64_t time) {
  const std::string_view symbol = symbol_of(kernel);
  const wire::SpanPlace place{kernel.deviceId, kernel.streamId, wire::Clock::kRealtime, time, time};
  std::array<uint64_t, 1> values{};
  write({kKernels, kernel.correlationId, place, 0, symbol},
        is_communication(symbol) ? kStuckCollective : kStuckKernel, values);
}

Activity::CopyLabels::CopyLabels(uint8_t direction, uint8_t source, uint8_t destination)
    : name(name_of_copy(direction, source, destination)),
      constants{{{"direction", word(kDirections, direction)},
                 {"source", word(kMemoryKinds, source)},
                 {"destination", word(kMemoryKinds, destination)}}},
      labels({Role::kSpan, kTransfer, "copy", kTransferKeys, constants}, name, kGraphKeys) {}

template <class Copy>
void Activity::copy(const Copy& copy) {
  const std::array<uint8_t, 3> sort = {copy.copyKind, copy.srcKind, copy.dstKind};
  const CopyLabels& known = copy_labels_.try_emplace(sort, sort[0], sort[1], sort[2]).first->second;
  std::array<uint64_t, kTransferKeys.size()> values = {0, copy.bytes, copy.graphId,
                                                       copy.graphNodeId};
  write({kCopies, copy.correlationId, place_of(copy), copy.graphNodeId}, known.labels, values);
}

void Activity::memset(const CUpti_ActivityMemset4& memset) {
  std::array<uint64_t, kTransferKeys.size()> values = {0, memset.bytes, memset.graphId,
                                                       memset.graphNodeId};
  write({kMemsets, memset.correlationId, place_of(memset), memset.graphNodeId}, kMemset, values);
}

void Activity::graph(const CUpti_ActivityGraphTrace& graph) {
  const std::string name = "graph " + std::to_string(graph.graphId);
  std::array<uint64_t, kWholeGraphKeys.size()> values = {0, graph.graphId};
  write({kWholeGraphs, graph.correlationId, place_of(graph), 0, name}, kWholeGraph, values);
}

void Activity::memory(const CUpti_ActivityMemory3& memory) {
  const bool on_host = memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                       memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
  const bool is_free = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  const std::string name =
      std::string(is_free ? "free " : "allocate ").append(word(kMemoryKinds, memory.memoryKind));
  const wire::SpanPlace place{on_host ? wire::SpanPlace::kHost : memory.deviceId,
                              wire::SpanPlace::kMemory, wire::Clock::kRealtime, memory.timestamp,
                              memory.timestamp};
  std::array<uint64_t, kMemoryKeys.size()> values = {0, memory.bytes, memory.address};
  write({kAllocations, memory.correlationId, place, 0, name}, kMemory, values);
}

void Activity::write(const Work& work, const WorkLabels& labels, std::span<uint64_t> values) {
  const uint64_t link = values[0] = links_->of(work.correlation);
  if (!run_.contains(link)) run_ = verdicts_->run_of(link);
  if ((run_.kept & work.category) == 0) return;
  if (work.place.start == 0 || work.place.end == 0) {
    probe::report_problem(problem::kLostDeviceRecords, 1,
                          "they were still running when their records had to be taken");
    return;
  }
  const bool is_linked = (run_.kept & kCalls) != 0;
  const probe::Label& label = labels.get(is_linked, work.node != 0);
  const Graphs::Path path = work.node != 0 ? graphs_->path_of(work.node) : nullptr;
  const probe::Argument captured_in{kCapturedInKey, kText, 0, path ? *path : std::string_view()};
  probe::span(label, work.place, values.subspan(is_linked ? 0 : 1, label.schema.keys.size()),
              work.name, {&captured_in, path ? 1U : 0U});
}

}  // namespace weft::cuda
