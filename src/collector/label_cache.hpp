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

  // Where the label is, or would be.
  trace::Label& entry(const trace::Schema& schema, std::string_view name) {
    if (entries_.empty()) entries_.resize(kEntries);
    return entries_[(TextHash()(name) + index_of(schema.id)) % kEntries];
  }
  static bool holds(const trace::Label& entry, const trace::Schema& schema, std::string_view name) {
    return entry.schema == &schema && entry.name == name;
  }

  const trace::Label& get(const trace::Schema& schema, std::string_view name) {
    trace::Label& cached = entry(schema, name);
    if (!holds(cached, schema, name)) cached = writer_->label(schema, name);
    return cached;
  }

  // The label for the bare name, with keys for the attributes that were taken out of it.
  const trace::Label& get(const trace::Schema& schema, const PyTorchName& name);

 private:
  static constexpr size_t kEntries = 8192;

  trace::Writer* writer_;
  std::vector<trace::Label> entries_;
  HashMap<std::pair<trace::SchemaId, uint32_t>, const trace::Schema*> extended_;
};

}  // namespace weft::collector
