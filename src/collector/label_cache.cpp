#include "collector/label_cache.hpp"

namespace weft::collector {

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

}  // namespace weft::collector
