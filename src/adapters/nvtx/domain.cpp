#include "adapters/nvtx/domain.hpp"

#include <cstdlib>
#include <new>

#include "probe/guards.hpp"
#include "probe/intern.hpp"

namespace weft::nvtx {

Domain* Domain::named(std::string_view name) {
  const probe::KeepErrno keep_errno;
  probe::Interned* interned = probe::intern(name);
  if (interned == nullptr) return nullptr;
  void* existing = interned->attached;
  if (existing != nullptr) return static_cast<Domain*>(existing);

  void* memory = malloc(sizeof(Domain));
  if (memory == nullptr) return nullptr;
  const char* category = name.empty() ? "user" : interned->text.data();
  auto* domain = new (memory) Domain(category);
  domain->add_lane(category);
  if (interned->attached.compare_exchange_strong(existing, domain)) return domain;
  free(memory);
  return static_cast<Domain*>(existing);
}

void Domain::name_category(uint32_t number, std::string_view name) {
  if (name.empty() || labels(number).range.schema.category == name) return;
  const probe::KeepErrno keep_errno;
  const probe::Interned* interned = probe::intern(name);
  void* memory = interned != nullptr ? malloc(sizeof(Category)) : nullptr;
  if (memory == nullptr) return;
  auto* category = new (memory) Category{number, Labels(interned->text), categories_};
  while (!categories_.compare_exchange_weak(category->next, category)) {
  }
}

const Labels& Domain::find_labels(uint32_t category) const {
  for (const Category* named = categories_; named != nullptr; named = named->next) {
    if (named->number == category) return named->labels;
  }
  return labels_;
}

}  // namespace weft::nvtx
