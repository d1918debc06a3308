#pragma once

#include <array>
#include <map>
#include <string>

#include "adapters/cuda/cupti.hpp"
#include "adapters/cuda/links.hpp"
#include "probe/probe.hpp"

namespace weft::cuda {

// Turns CUPTI's activity records into spans. One thread at a time.
class Activity {
 public:
  explicit Activity(const Links& links) : links_(&links) {}

  void record(const CUpti_Activity& activity);
  // For a kernel that had not finished at `time`, and that holds up the records after it.
  void record_stuck(const CUpti_ActivityKernel9& kernel, uint64_t time) const;

 private:
  // Work from a graph has two more attributes, so each sort of work has two labels.
  struct CopyLabels {
    std::string name;
    std::array<probe::Constant, 3> constants;
    std::array<probe::Label, 2> labels;
  };

  void kernel(const CUpti_ActivityKernel9& kernel);
  template <class Copy>
  void copy(const Copy& copy);
  void memset(const CUpti_ActivityMemset4& memset);
  void graph(const CUpti_ActivityGraphTrace& graph);
  void memory(const CUpti_ActivityMemory3& memory) const;
  const CopyLabels& copy_labels(uint8_t direction, uint8_t source, uint8_t destination);

  const Links* links_;
  std::map<std::array<uint8_t, 3>, CopyLabels> copy_labels_;
};

// Whether a kernel is one of NCCL's, which moves data between ranks.
bool is_communication(std::string_view symbol);

}  // namespace weft::cuda
