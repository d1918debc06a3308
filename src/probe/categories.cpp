#include "probe/categories.hpp"

#include <new>

#include "probe/connection.hpp"
#include "probe/intern.hpp"
#include "wire/text.hpp"

namespace weft::probe {
namespace {

constinit const std::atomic<wire::Gate> kShut = wire::Gate::kShut;
constinit Category no_category("", kShut, wire::kSharedGate);

std::atomic<uint32_t> categories_made = 0;
std::atomic<Category*> latest_category = nullptr;

bool fits(std::string_view filter, std::string_view name) {
  if (filter.ends_with('*')) {
    filter.remove_suffix(1);
    name = wire::first(name, filter.size());
  }
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(filter, name, {}, {}, lower);
}

bool starts_on(wire::Header& header, std::string_view name) {
  bool is_on = true;
  uint64_t bit = 1;
  wire::for_each_text(header.settings.categories, [&](std::string_view filter) {
    const bool turns_on = filter.front() == '+';
    filter.remove_prefix(1);
    if (fits(filter, name)) {
      is_on = turns_on;
      header.control.filters_met |= bit;
    }
    bit <<= 1;
  });
  return is_on;
}

void enter(wire::Control& control, const Category& category) {
  control.is_off[category.gate_number] = static_cast<uint8_t>(!category.is_on);
  for (uint32_t used = control.categories; used <= category.gate_number;) {
    if (control.categories.compare_exchange_weak(used, category.gate_number + 1)) break;
  }
}

}  // namespace

Category& category_named(std::string_view name) {
  const Connection* self = connection();
  Interned* interned = self != nullptr ? intern(name) : nullptr;
  if (interned == nullptr) return no_category;
  Category* existing = interned->category;
  if (existing != nullptr) return *existing;
  void* memory = lasting_memory(sizeof(Category));
  if (memory == nullptr) return no_category;

  const KeepErrno keep_errno;
  wire::Control& control = self->header->control;
  const uint32_t gate = std::min(categories_made++, wire::kSharedGate);
  auto* made = new (memory) Category(interned->text, control.gates[gate], gate);
  made->is_on = starts_on(*self->header, name);
  made->next = latest_category;
  while (!latest_category.compare_exchange_weak(made->next, made)) {
  }
  enter(control, *made);
  control.publish();
  // Only now that its gate is set may other threads have it.
  return interned->category.compare_exchange_strong(existing, made) ? *made : *existing;
}

void restore_categories(wire::Control& control) {
  if (latest_category == nullptr) return;
  for (const Category* category = latest_category; category != nullptr; category = category->next) {
    enter(control, *category);
  }
  control.publish();
}

}  // namespace weft::probe
