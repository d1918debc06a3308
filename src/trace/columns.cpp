#include "trace/columns.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

// The loops here are written for the vectoriser, and wider vectors halve their time.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WEFT_VECTORISED [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define WEFT_VECTORISED
#endif

namespace weft::trace {
namespace {

// Values are handled a few thousand at a time, so that all their planes meet in the nearest cache.
constexpr size_t kStride = 2048;

template <class Value>
void scatter(const Value* __restrict values, size_t count, size_t planes, uint8_t* __restrict out) {
  for (size_t from = 0; from < count; from += kStride) {
    const size_t to = std::min(count, from + kStride);
    for (size_t plane = 0; plane < planes; ++plane) {
      uint8_t* bytes = out + (plane * count);
      const auto shift = static_cast<Value>(8 * plane);
      for (size_t i = from; i < to; ++i) bytes[i] = static_cast<uint8_t>(values[i] >> shift);
    }
  }
}

template <class Value>
void append_planes(Payload& payload, ColumnHeader header, std::span<const Value> values) {
  if (values.empty()) return;
  Value all_bits = 0;
  for (const Value value : values) all_bits |= value;
  header.count = values.size();
  header.planes = (std::bit_width(all_bits) + 7) / 8;
  payload.bytes += bytes_of(header);
  const size_t start = payload.bytes.size();
  payload.bytes.resize(start + (header.planes * values.size()));
  scatter(values.data(), values.size(), header.planes,
          reinterpret_cast<uint8_t*>(payload.bytes.data()) + start);
  for (size_t plane = 1; plane <= header.planes; ++plane) {
    payload.plane_ends.push_back(start + (plane * values.size()));
  }
}

}  // namespace

void append_column(Payload& payload, ColumnId id, std::span<uint64_t> values) {
  if (values.empty()) return;
  const uint64_t least = std::ranges::min(values);
  uint64_t offset_bits = 0;
  uint64_t delta_bits = 0;
  uint64_t previous = values[0];
  for (const uint64_t value : values) {
    offset_bits += std::bit_width(value - least);
    delta_bits += std::bit_width(zigzag(value - previous));
    previous = value;
  }
  // Differences hide the repeats that zstd would find, so they must win by a wide margin.
  append_column(payload, id, values,
                2 * delta_bits < offset_bits ? Coding::kDelta : Coding::kOffset);
}

WEFT_VECTORISED void append_column(Payload& payload, ColumnId id, std::span<uint64_t> values,
                                   Coding coding) {
  if (values.empty()) return;
  uint64_t base = values[0];
  if (coding == Coding::kOffset) {
    base = std::ranges::min(values);
    for (uint64_t& value : values) value -= base;
  } else {
    for (size_t i = values.size() - 1; i > 0; --i) values[i] = zigzag(values[i] - values[i - 1]);
    values[0] = 0;
  }
  append_planes<uint64_t>(payload, {.id = id, .base = base, .coding = coding}, values);
}

WEFT_VECTORISED void append_column(Payload& payload, ColumnId id,
                                   std::span<const uint32_t> values) {
  append_planes(payload, {.id = id}, values);
}

void append_column(Payload& payload, ColumnId id, std::string_view bytes) {
  if (bytes.empty()) return;
  const ColumnHeader header{.id = id, .count = static_cast<uint32_t>(bytes.size()), .planes = 1};
  payload.bytes.append(bytes_of(header)).append(bytes);
  payload.plane_ends.push_back(payload.bytes.size());
}

WEFT_VECTORISED static void gather(const uint8_t* __restrict in, size_t count, size_t planes,
                                   uint64_t* __restrict values) {
  for (size_t from = 0; from < count; from += kStride) {
    const size_t to = std::min(count, from + kStride);
    std::fill(values + from, values + to, 0);
    for (size_t plane = 0; plane < planes; ++plane) {
      const uint8_t* bytes = in + (plane * count);
      for (size_t i = from; i < to; ++i) values[i] |= uint64_t{bytes[i]} << (8 * plane);
    }
  }
}

void Column::decode(std::span<uint64_t> into) const {
  gather(reinterpret_cast<const uint8_t*>(planes.data()), into.size(), header.planes, into.data());
  uint64_t base = header.base;
  if (header.coding == Coding::kDelta) {
    for (uint64_t& value : into) value = base += unzigzag(value);
  } else if (base != 0) {
    for (uint64_t& value : into) value += base;
  }
}

bool split_columns(std::string_view payload, std::vector<Column>& columns) {
  columns.clear();
  uint64_t values = 0;
  while (!payload.empty()) {
    ColumnHeader header;
    if (payload.size() < sizeof header) return false;
    std::memcpy(&header, payload.data(), sizeof header);
    payload.remove_prefix(sizeof header);
    const uint64_t size = uint64_t{header.count} * header.planes;
    if (header.id != ColumnId::kText) values += header.count;
    if (header.planes > 8 || header.coding > Coding::kDelta || size > payload.size() ||
        values > kMaxBlockValues) {
      return false;
    }
    columns.push_back({header, payload.substr(0, size)});
    payload.remove_prefix(size);
  }
  return true;
}

}  // namespace weft::trace
