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

}  // namespace weft
