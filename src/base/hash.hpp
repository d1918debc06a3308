#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

namespace weft {

template <class Key, class Value, class Hash = boost::hash<Key>>
using HashMap = boost::unordered_flat_map<Key, Value, Hash>;

struct TextHash {
  using is_avalanching = void;
  size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
};

// A key for maps of millions of names. With its hash at hand, growing the map and telling keys
// apart never have to fetch the text.
class HashedText {
 public:
  HashedText() = default;
  explicit HashedText(std::string_view text)
      : data_(text.data()), size_(text.size()), hash_(TextHash()(text)) {}

  [[nodiscard]] std::string_view text() const { return {data_, size_}; }
  // The same text at another address.
  [[nodiscard]] HashedText at(std::string_view copy) const {
    HashedText moved = *this;
    moved.data_ = copy.data();
    return moved;
  }

  bool operator==(const HashedText& other) const {
    return hash_ == other.hash_ && text() == other.text();
  }
  friend size_t hash_value(const HashedText& key) { return key.hash_; }

 private:
  const char* data_ = nullptr;
  uint32_t size_ = 0;
  uint32_t hash_ = 0;
};

}  // namespace weft
