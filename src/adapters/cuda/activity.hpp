#pragma once

#include <array>
#include <map>
#include <string>

#include "adapters/cuda/cupti.hpp"
#include "adapters/cuda/graphs.hpp"
#include "adapters/cuda/links.hpp"
#include "adapters/cuda/verdicts.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {

// One sort of work. It has an attribute more if its call is recorded, and two if it is from a
// graph.
class WorkLabels {
 public:
  // The schema's first key is the link, and its last `graph_keys` are for work from a graph.
  constexpr WorkLabels(const probe::Schema& schema, std::string_view name, size_t graph_keys) {
    for (size_t at = 0; at < labels_.size(); ++at) {
      const size_t first = (at & 1) != 0 ? 0 : 1;
      const size_t end = schema.keys.size() - ((at & 2) != 0 ? 0 : graph_keys);
      labels_[at].name = name;
      labels_[at].schema = schema;
      labels_[at].schema.keys = schema.keys.subspan(first, end - first);
    }
  }

  [[nodiscard]] const probe::Label& get(bool is_linked, bool in_graph) const {
    return labels_[(is_linked ? 1 : 0) | (in_graph ? 2 : 0)];
  }

 private:
  std::array<probe::Label, 4> labels_{};
};

// Turns CUPTI's activity records into spans, if their calls were kept. One thread at a time.
class Activity {
 public:
  Activity(Links& links, Verdicts& verdicts, Graphs& graphs)
      : links_(&links), verdicts_(&verdicts), graphs_(&graphs) {}

  // Whether record() can make a span of this kind.
  static bool is_work(CUpti_ActivityKind kind);

  // Call once the records that follow have been found.
  void begin_batch() { run_ = {}; }
  void record(const CUpti_Activity& activity);
  // For a kernel that had not finished at `time`, and that holds up the records after it.
  void record_stuck(const CUpti_ActivityKernel9& kernel, uint64_t time);

 private:
  struct CopyLabels {
    CopyLabels(uint8_t direction, uint8_t source, uint8_t destination);

    std::string name;
    std::array<probe::Constant, 3> constants;
    WorkLabels labels;
  };
  struct Work {
    Kept category;
    uint32_t correlation;
    wire::SpanPlace place;
    uint64_t node = 0;
    std::string_view name;
  };

  void kernel(const CUpti_ActivityKernel9& kernel);
  template <class Copy>
  void copy(const Copy& copy);
  void memset(const CUpti_ActivityMemset4& memset);
  void graph(const CUpti_ActivityGraphTrace& graph);
  void memory(const CUpti_ActivityMemory3& memory);
  // The first value is left for the link.
  void write(const Work& work, const WorkLabels& labels, std::span<uint64_t> values);

  Links* links_;
  Verdicts* verdicts_;
  Graphs* graphs_;
  Verdicts::Run run_;  // Saves taking a lock that launches take.
  std::map<std::array<uint8_t, 3>, CopyLabels> copy_labels_;
};

// Whether a kernel is one of NCCL's, which moves data between ranks.
bool is_communication(std::string_view symbol);

}  // namespace weft::cuda
