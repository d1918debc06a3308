#pragma once

#include <atomic>
#include <string_view>

#include "probe/probe.hpp"

namespace weft::nvtx {

// The labels of one of Weft's categories.
struct Labels {
  constexpr explicit Labels(std::string_view category)
      : range{{.role = Role::kBegin, .category = category}},
        mark{{.role = Role::kMark, .category = category}},
        span{{.role = Role::kSpan, .category = category}} {}

  probe::Label range;
  probe::Label mark;
  probe::Label span;
};

// Each NVTX domain has its own stack of ranges, so each gets a lane. An event's category is the
// name of its NVTX category if that has one, and otherwise the domain's.
class Domain {
 public:
  constexpr explicit Domain(std::string_view category) : labels_(category) {}

  // Domains last as long as the process, and equal names give the same one. Null without memory.
  static Domain* named(std::string_view name);

  void add_lane(const char* name) { lane_ = probe::add_lane(name); }
  void name_category(uint32_t number, std::string_view name);

  [[nodiscard]] probe::Lane lane() const { return lane_; }
  [[nodiscard]] const Labels& labels(uint32_t category) const {
    return category == 0 ? labels_ : find_labels(category);
  }

 private:
  struct Category {
    uint32_t number;
    Labels labels;
    Category* next;
  };
  [[nodiscard]] const Labels& find_labels(uint32_t category) const;

  probe::Lane lane_{};
  Labels labels_;
  std::atomic<Category*> categories_ = nullptr;  // the latest first
};

}  // namespace weft::nvtx
