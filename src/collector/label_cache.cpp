#include "collector/label_cache.hpp"

namespace weft::collector {
namespace {

constexpr size_t kMaxCached = 1U << 14;

}  // namespace

const trace::Label& LabelCache::get(const trace::Schema& schema, std::string_view name) {
  if (const trace::Label* cached = find(schema, name)) return *cached;
  if (index_.size() == kMaxCached) clear();
  Entry& added = entries_.emplace_back(Entry{writer_->label(schema, name), &entries_.front()});
  triggers_->meet(added.label);
  index_[{HashedText(added.label.name), &schema}] = &added;
  return added.label;
}

void LabelCache::clear() {
  index_.clear();
  entries_.assign(1, {});
  latest_ = entries_.front().next = &entries_.front();
}

const trace::Label& LabelCache::get(const trace::Schema& schema, const PyTorchName& name) {
  const trace::Schema*& extended = extended_[{schema.id, name.present}];
  if (extended == nullptr) {
    trace::Schema wanted = schema;
    for (size_t field = 0; field < PyTorchName::kFields.size(); ++field) {
      const auto& [key, type] = PyTorchName::kFields[field];
      if ((name.present >> field & 1) != 0) wanted.keys.push_back(writer_->key(key, type));
    }
    extended = &writer_->schema(wanted);
  }
  return get(*extended, name.name);
}

const trace::Label& LabelCache::get(const trace::Schema& schema, std::string_view name,
                                    const Arguments& arguments) {
  if (arguments.empty()) return get(schema, name);
  const trace::Schema*& extended = with_arguments_[schema.id][arguments.keys];
  if (extended == nullptr) {
    trace::Schema wanted = schema;
    for (std::string_view keys = arguments.keys; !keys.empty();) {
      const std::string_view key = take_field(keys);
      wanted.keys.push_back(writer_->key(key.substr(1), static_cast<ValueType>(key[0] - 1)));
    }
    extended = &writer_->schema(wanted);
  }
  return get(*extended, name);
}

}  // namespace weft::collector
