// Work that a graph replays counts toward the ranges that it was captured in. It names them itself,
// since their events may be long gone.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "trace/launched_work.hpp"

namespace weft::analysis {

// Finds the ranges that a path names. Copies share an index, and each is for one thread.
class CapturedRanges {
 public:
  explicit CapturedRanges(const trace::Trace& trace);

  // Whether the trace has any work that names some.
  [[nodiscard]] bool any() const { return labels_ != nullptr; }

  // A label for each distinct category and name that the trace knows. Valid until the next call.
  std::span<const trace::LabelId> in(std::string_view path);

  // How much of this work's time counts toward a range by its capture.
  trace::Nanos time_in(trace::LabelId range, std::span<const trace::Operation> work);

 private:
  using Labels = HashMap<std::pair<std::string_view, std::string_view>, trace::LabelId>;

  const trace::Trace* trace_;
  std::shared_ptr<const Labels> labels_;  // by category and name
  HashMap<std::string, std::vector<trace::LabelId>, TextHash> parsed_;
  std::string key_;  // Spares an allocation for each look.
};

}  // namespace weft::analysis
