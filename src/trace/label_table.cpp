#include "trace/label_table.hpp"

namespace weft::trace {

std::pair<Label, bool> LabelTable::intern(const Schema& schema, const HashedText& name) {
  if (const auto found = ids_.find({name, schema.id}); found != ids_.end()) {
    const LabelId id = found->second;
    return {{id, &schema, found->first.first.text(), can_forget_ ? held_[index_of(id)] : nullptr},
            false};
  }
  Label label{static_cast<LabelId>(ids_.size()), &schema};
  if (can_forget_) {
    if (free_.empty()) {
      held_.emplace_back();
    } else {
      label.id = free_.back();
      free_.pop_back();
    }
    auto& held = held_[index_of(label.id)];
    label.hold = held = std::make_shared<const Held>(Held{schema.id, std::string(name.text())});
    label.name = held->name;
  } else {
    label.name = names_.keep(name.text());
  }
  ids_.emplace(std::pair(name.at(label.name), schema.id), label.id);
  return {std::move(label), true};
}

void LabelTable::forget_unused(std::span<const LabelId> in_use) {
  std::vector<bool> is_used(held_.size());
  for (const LabelId id : in_use) is_used[index_of(id)] = true;

  free_.clear();
  for (uint32_t index = held_.size(); index-- > 0;) {
    std::shared_ptr<const Held>& held = held_[index];
    if (held && held.use_count() == 1 && !is_used[index]) {
      ids_.erase({HashedText(held->name), held->schema});
      held.reset();
    }
    if (!held) free_.push_back(LabelId{index});
  }
}

std::vector<LabelDefinition> LabelTable::definitions() const {
  std::vector<LabelDefinition> labels;
  for (uint32_t index = 0; index < held_.size(); ++index) {
    if (const auto& held = held_[index])
      labels.push_back({held->schema, held->name, LabelId{index}});
  }
  return labels;
}

}  // namespace weft::trace
