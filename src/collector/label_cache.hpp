#pragma once

#include <deque>

#include "base/pytorch_names.hpp"
#include "collector/arguments.hpp"
#include "collector/triggers.hpp"
#include "trace/writer.hpp"

namespace weft::collector {

// Finds the label for a name that came with its event. Each worker has its own in front of the
// writer's table, so that names seen before cost no lock.
class LabelCache {
 public:
  LabelCache(trace::Writer& writer, Triggers& triggers) : writer_(&writer), triggers_(&triggers) {
    clear();
  }

  // Null if it isn't cached. What these return is valid until the next call.
  const trace::Label* find(const trace::Schema& schema, std::string_view name) {
    // Programs go round in loops, so the name that came next last time spares most the hashing.
    Entry* found = latest_->next;
    if (found->label.schema != &schema || found->label.name != name) {
      const auto listed = index_.find({HashedText(name), &schema});
      if (listed == index_.end()) return nullptr;
      found = latest_->next = listed->second;
    }
    return &(latest_ = found)->label;
  }
  const trace::Label& get(const trace::Schema& schema, std::string_view name);

  // With keys for the arguments after those of the schema.
  const trace::Label& get(const trace::Schema& schema, std::string_view name,
                          const Arguments& arguments);
  // The label for the bare name, with keys for the attributes that were taken out of it.
  const trace::Label& get(const trace::Schema& schema, const PyTorchName& name);

  void clear();

 private:
  struct Entry {
    trace::Label label;
    Entry* next;
  };
  struct Key {
    HashedText name;
    const trace::Schema* schema;
    bool operator==(const Key&) const = default;
    friend size_t hash_value(const Key& key) { return hash_value(key.name); }
  };

  trace::Writer* writer_;
  Triggers* triggers_;
  std::deque<Entry> entries_;  // The first matches nothing.
  Entry* latest_ = nullptr;
  HashMap<Key, Entry*> index_;
  HashMap<std::pair<trace::SchemaId, uint32_t>, const trace::Schema*> extended_;
  HashMap<trace::SchemaId, HashMap<std::string, const trace::Schema*, TextHash>> with_arguments_;
};

}  // namespace weft::collector
