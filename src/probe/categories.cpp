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

// The program's own switches, each filter once.
struct Switch {
  std::string_view filter;
  std::atomic<uint64_t> state;  // When it was last set, counted in switches, and then a bit for on.
  Switch* next;
};
std::atomic<Switch*> latest_switch = nullptr;
std::atomic<uint64_t> switches_made = 0;

Switch* switch_for(std::string_view filter) {
  for (Switch* known = latest_switch; known != nullptr; known = known->next) {
    if (known->filter == filter) return known;
  }
  const Interned* text = intern(filter);
  void* memory = text != nullptr ? lasting_memory(sizeof(Switch)) : nullptr;
  if (memory == nullptr) return nullptr;
  auto* made = new (memory) Switch{text->text, 0, latest_switch};
  while (!latest_switch.compare_exchange_weak(made->next, made)) {
  }
  return made;
}

bool equal_but_for_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool fits(std::string_view filter, std::string_view name) {
  if (equal_but_for_case(filter, "all")) return true;
  if (filter.ends_with('*')) {
    filter.remove_suffix(1);
    name = wire::first(name, filter.size());
  }
  return equal_but_for_case(filter, name);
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
  uint64_t latest = 0;
  for (const Switch* own = latest_switch; own != nullptr; own = own->next) {
    if (fits(own->filter, name)) latest = std::max(latest, own->state.load());
  }
  return latest != 0 ? (latest & 1) != 0 : is_on;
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
  made->next = latest_category;
  while (!latest_category.compare_exchange_weak(made->next, made)) {
  }
  // A switch that comes meanwhile either finds it in the list, or is seen here.
  for (uint64_t seen = UINT64_MAX; seen != switches_made;) {
    seen = switches_made;
    made->is_on = starts_on(*self->header, name);
  }
  enter(control, *made);
  control.publish();
  // Only now that its gate is set may other threads have it.
  return interned->category.compare_exchange_strong(existing, made) ? *made : *existing;
}

bool switch_categories(wire::Control& control, std::string_view filter, bool is_on) {
  if (Switch* own = switch_for(filter))
    own->state = ++switches_made << 1 | static_cast<uint64_t>(is_on);
  bool has_changed = false;
  for (Category* category = latest_category; category != nullptr; category = category->next) {
    if (!fits(filter, category->name) || category->is_on.exchange(is_on) == is_on) continue;
    enter(control, *category);
    has_changed = true;
  }
  return has_changed;
}

void restore_categories(wire::Control& control) {
  if (latest_category == nullptr) return;
  for (const Category* category = latest_category; category != nullptr; category = category->next) {
    enter(control, *category);
  }
  control.publish();
}

}  // namespace weft::probe
