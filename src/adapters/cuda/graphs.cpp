#include "adapters/cuda/graphs.hpp"

#include <pthread.h>

#include "base/captured_path.hpp"
#include "base/pytorch_names.hpp"
#include "probe/guards.hpp"
#include "probe/switches.hpp"
#include "wire/ticks.hpp"

namespace weft::cuda {
namespace {

// Each replay of a node carries its path, so only the outer part of a huge one is kept.
constexpr size_t kMaxRanges = 64;
constexpr size_t kMaxPathBytes = 256 << 10;

}  // namespace

void Graphs::begin_capture(CUresult result) {
  if (result != CUDA_SUCCESS) return;
  ++captures_;
  probe::begin_graph_capture();
}

// A capture that has failed ends with an error too, but these mean that there was none to end.
void Graphs::end_capture(CUresult result) {
  if (result == CUDA_ERROR_ILLEGAL_STATE || result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED ||
      result == CUDA_ERROR_INVALID_HANDLE || captures_ == 0) {
    return;
  }
  --captures_;
  probe::end_graph_capture();
}

void Graphs::begin_instantiation() {
  const std::scoped_lock lock(mutex_);
  instantiations_[pthread_self()] = {};
}

void Graphs::end_instantiation(CUresult result) {
  const probe::KeepErrno keep_errno;
  const std::scoped_lock lock(mutex_);
  auto ended = instantiations_.extract(pthread_self());
  if (ended.empty() || result != CUDA_SUCCESS) return;
  paths_.merge(ended.mapped().replaced);
  for (const auto& [node, path] : ended.mapped().alive) assign(node, path);
}

void Graphs::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const probe::KeepErrno keep_errno;
  const auto& data = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const std::scoped_lock lock(mutex_);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    if (any_is_captured() && instantiation() == nullptr) assign(data.node, open_ranges());
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    if (Path path = find(data.originalNode)) assign(data.node, std::move(path));
  } else if (id == kNodeUpdated) {
    assign(data.originalNode, find(data.node));  // The original is the executable graph's.
  } else {
    destroy(data.node);
  }
}

Graphs::Path Graphs::path_of(uint64_t node) {
  const std::scoped_lock lock(mutex_);
  const auto found = paths_.find(node);
  return found != paths_.end() ? found->second : nullptr;
}

bool Graphs::any_destroyed() {
  const std::scoped_lock lock(mutex_);
  return !destroyed_.empty();
}

void Graphs::forget_destroyed(uint64_t delivered_until) {
  const std::scoped_lock lock(mutex_);
  for (; !destroyed_.empty() && destroyed_.front().time <= delivered_until;
       destroyed_.pop_front()) {
    paths_.erase(destroyed_.front().node);
  }
}

uint64_t Graphs::id_of(CUgraphNode node) const {
  uint64_t id = 0;
  if (node != nullptr) cupti_->cuptiGetGraphNodeId(node, &id);
  return id;
}

Graphs::Path Graphs::open_ranges() {
  std::array<probe::CapturedRange, kMaxRanges> room;
  std::vector<PathStep> steps;
  size_t bytes = 0;
  for (const probe::CapturedRange& range : probe::captured_ranges(room)) {
    const std::optional<PyTorchName> pytorch = parse_pytorch_name(range.name);
    const std::string_view name = pytorch ? pytorch->name : range.name;
    bytes += range.category.size() + name.size();
    if (bytes > kMaxPathBytes) break;
    steps.push_back({std::string(range.category), std::string(name)});
  }
  if (steps.empty()) return nullptr;
  std::string text = format_captured_path(steps);
  Path path = latest_.lock();
  if (!path || *path != text) latest_ = path = std::make_shared<const std::string>(std::move(text));
  return path;
}

void Graphs::assign(CUgraphNode node, Path path) {
  if (!path) {
    if (!paths_.empty()) paths_.erase(id_of(node));
  } else if (Instantiation* under_way = instantiation()) {
    under_way->alive[node] = std::move(path);
  } else if (const uint64_t id = id_of(node)) {
    paths_[id] = std::move(path);
  }
}

Graphs::Path Graphs::find(CUgraphNode node) {
  if (Instantiation* under_way = instantiation(); under_way && under_way->alive.contains(node))
    return under_way->alive[node];
  const auto found = paths_.empty() ? paths_.end() : paths_.find(id_of(node));
  return found != paths_.end() ? found->second : nullptr;
}

Graphs::Instantiation* Graphs::instantiation() {
  const auto found = instantiations_.find(pthread_self());
  return found != instantiations_.end() ? &found->second : nullptr;
}

void Graphs::destroy(CUgraphNode node) {
  if (Instantiation* under_way = instantiation(); under_way && under_way->alive.contains(node)) {
    under_way->replaced[id_of(node)] = std::move(under_way->alive.extract(node).mapped());
  } else if (find(node)) {
    destroyed_.push_back({id_of(node), wire::read_clock(CLOCK_MONOTONIC)});
  }
}

}  // namespace weft::cuda
