#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "base/text_store.hpp"
#include "trace/definitions.hpp"

namespace weft::trace {

// A name with its schema, as the file knows it. Keep the whole of it for as long as you use its id:
// at a new segment, the ids of labels that nobody holds are given to other names.
struct Label {
  LabelId id{};
  const Schema* schema = nullptr;
  std::string_view name;
  std::shared_ptr<const void> hold;
};

// Gives each name and schema one id.
class LabelTable {
 public:
  // One that can't forget keeps its names in less memory.
  explicit LabelTable(bool can_forget) : can_forget_(can_forget) {}

  // Also returns whether the label is new.
  std::pair<Label, bool> intern(const Schema& schema, const HashedText& name);

  // These two are for one that can forget. It forgets the labels that nobody holds, but for those
  // `in_use`.
  void forget_unused(std::span<const LabelId> in_use);
  [[nodiscard]] std::vector<LabelDefinition> definitions() const;

 private:
  struct Held {
    SchemaId schema;
    std::string name;
  };

  bool can_forget_;
  HashMap<std::pair<HashedText, SchemaId>, LabelId> ids_;
  TextStore names_;                                // If it can't forget,
  std::vector<std::shared_ptr<const Held>> held_;  // and if it can. By id; null where that is free.
  std::vector<LabelId> free_;                      // The lowest last.
};

}  // namespace weft::trace
