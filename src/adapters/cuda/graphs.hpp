#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "adapters/cuda/cupti.hpp"

namespace weft::cuda {

// Follows each node of a graph from its capture to the executable graph, so that replayed work can
// name the ranges that were open when it was captured.
class Graphs {
 public:
  // In the form of base/captured_path.hpp.
  using Path = std::shared_ptr<const std::string>;

  static constexpr CUpti_CallbackId kNodeUpdated = 22;  // Older headers lack its name.
  static constexpr std::array<CUpti_CallbackId, 4> kResourceCallbacks = {
      CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, kNodeUpdated,
      CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};

  explicit Graphs(const Cupti& cupti) : cupti_(&cupti) {}

  // These are called on the thread that builds the graph, with the driver's answer.
  void begin_capture(CUresult result);
  void end_capture(CUresult result);
  void begin_instantiation();
  void end_instantiation(CUresult result);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  [[nodiscard]] bool any_is_captured() const {
    return captures_.load(std::memory_order_relaxed) > 0;
  }

  // Null for a node that was captured in no range.
  Path path_of(uint64_t node);

  // A destroyed node is remembered until the work launched before that has been delivered.
  bool any_destroyed();
  void forget_destroyed(uint64_t delivered_until);

 private:
  // The driver renumbers a graph's nodes as it instantiates it, when it flattens child graphs. It
  // also replaces some, and the replacement takes the id that the original had last.
  struct Instantiation {
    std::unordered_map<CUgraphNode, Path> alive;
    std::unordered_map<uint64_t, Path> replaced;
  };
  struct Destroyed {
    uint64_t node;
    uint64_t time;
  };

  [[nodiscard]] uint64_t id_of(CUgraphNode node) const;
  Path open_ranges();
  void assign(CUgraphNode node, Path path);
  Path find(CUgraphNode node);
  Instantiation* instantiation();
  void destroy(CUgraphNode node);

  const Cupti* cupti_;
  std::atomic<int> captures_ = 0;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Path> paths_;  // by node
  std::weak_ptr<const std::string> latest_;   // which the next node mostly shares
  std::map<pthread_t, Instantiation> instantiations_;
  std::deque<Destroyed> destroyed_;
};

}  // namespace weft::cuda
