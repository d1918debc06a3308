#pragma once

#include <string_view>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/perfetto/proto_buffer.hpp"

namespace weft::formats::perfetto {

// One of Perfetto's tables of strings that events refer to by number.
class Interner {
 public:
  // New entries are encoded into `unsent`, as the field `table` of an InternedData message.
  Interner(Field table, ProtoBuffer& unsent) : table_(table), unsent_(&unsent) {}

  // The text must last until clear().
  uint64_t iid_of(std::string_view text) {
    const auto [found, added] = iids_.try_emplace(text, iids_.size() + 1);
    const uint64_t iid = found->second;
    if (added) {
      unsent_->add_message(table_, [&] {
        unsent_->add_number(interned_string::kIid, iid);
        unsent_->add_bytes(interned_string::kText, as_utf8(text));
      });
    }
    return iid;
  }

  void clear() { iids_.clear(); }

 private:
  Field table_;
  ProtoBuffer* unsent_;
  HashMap<std::string_view, uint64_t, TextHash> iids_;
};

}  // namespace weft::formats::perfetto
