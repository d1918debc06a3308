#pragma once

#include "probe/probe.hpp"

namespace weft::probe {

// It lasts as long as the process, and holds in the child of a fork.
struct Category {
  constexpr Category(std::string_view category, const std::atomic<wire::Gate>& byte,
                     uint32_t number)
      : name(category),
        gate_byte(&byte),
        gate_number(number),
        range{{.role = Role::kBegin, .category = name}},
        mark{{.role = Role::kMark, .category = name}},
        span{{.role = Role::kSpan, .category = name}},
        counter{{.role = Role::kMark, .traits = kCounter, .category = name, .keys = kCounterKeys}} {
  }

  [[nodiscard]] wire::Gate gate() const { return gate_byte->load(std::memory_order_relaxed); }

  std::string_view name;
  const std::atomic<wire::Gate>* gate_byte;
  uint32_t gate_number;
  std::atomic<bool> is_on = false;
  Category* next = nullptr;

  // For the events of weft.h.
  static constexpr std::array<Key, 1> kCounterKeys = {{{"value", ValueType::kReal}}};
  Label range;
  Label mark;
  Label span;
  Label counter;
};

// Without a collector or without memory, it is one that is off for good.
Category& category_named(std::string_view name);

inline const Category& category_of(const Label& label) {
  const Category* category = label.category.load(std::memory_order_acquire);
  if (category == nullptr) [[unlikely]] {
    label.category = category = &category_named(label.schema.category);
  }
  return *category;
}

// For all that the filter fits, now or later. Returns whether any has changed.
bool switch_categories(wire::Control& control, std::string_view filter, bool is_on);

// The child of a fork has the same categories, and a new arena at the same address.
void restore_categories(wire::Control& control);

}  // namespace weft::probe
