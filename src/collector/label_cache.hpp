#pragma once

#include <vector>

#include "collector/pytorch_names.hpp"
#include "trace/writer.hpp"

namespace weft::collector {

// Finds the label for a name that came with its event. Each worker has its own in front of the
// writer's table, so that names seen before cost no lock.
class LabelCache {
 public:
  explicit LabelCache(trace::Writer& writer) : writer_(&writer) {}

  // Null if it isn't cached.
  const trace::Label* find(const trace::Schema& schema, const HashedText& name) {
    const Entry& cached = entry(schema, name);
    return cached.label.schema == &schema && cached.name == name ? &cached.label : nullptr;
  }

  const trace::Label& get(const trace::Schema& schema, std::string_view text) {
    const HashedText name(text);
    if (const trace::Label* found = find(schema, name)) return *found;
    const trace::Label label = writer_->label(schema, text);
    return (entry(schema, name) = {name.at(label.name), label}).label;
  }

  // The label for the bare name, with keys for the attributes that were taken out of it.
  const trace::Label& get(const trace::Schema& schema, const PyTorchName& name);

 private:
  static constexpr size_t kEntries = 8192;

  struct Entry {
    HashedText name;
    trace::Label label;
  };
  Entry& entry(const trace::Schema& schema, const HashedText& name) {
    if (entries_.empty()) entries_.resize(kEntries);
    return entries_[(hash_value(name) + index_of(schema.id)) % kEntries];
  }

  trace::Writer* writer_;
  std::vector<Entry> entries_;
  HashMap<std::pair<trace::SchemaId, uint32_t>, const trace::Schema*> extended_;
};

}  // namespace weft::collector
