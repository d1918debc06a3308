#pragma once

#include <cstdint>
#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <string_view>
#include <vector>

#include "formats/perfetto/fields.hpp"

namespace weft::formats::perfetto {

// Encodes Protocol Buffers. protozero's writer moves every nested message once it knows its
// length, and an export is nothing but tiny nested messages; this moves only the long ones.
class ProtoBuffer {
 public:
  void add_number(Field field, uint64_t value) {
    end_at(put_varint(put_key(field, WireType::varint), value));
  }
  void add_fixed64(Field field, uint64_t bits) {
    char* at = put_key(field, WireType::fixed64);
    std::memcpy(at, &bits, sizeof bits);
    end_at(at + sizeof bits);
  }
  void add_bytes(Field field, std::string_view bytes) {
    end_at(put_varint(put_key(field, WireType::length_delimited), bytes.size()));
    bytes.copy(room(bytes.size()), bytes.size());
    size_ += bytes.size();
  }
  // `fill` adds the message's fields to this buffer.
  template <class Fill>
  void add_message(Field field, const Fill& fill) {
    end_at(put_key(field, WireType::length_delimited) + 1);
    const size_t start = size_;
    fill();
    if (size_ - start < 0x80) [[likely]] {
      bytes_[start - 1] = static_cast<char>(size_ - start);
    } else {
      put_long_length(start);
    }
  }
  // Copies fields that another buffer holds.
  void add_encoded(const ProtoBuffer& from, size_t start, size_t size) {
    // A copy of constant length has no branch on the length to mispredict.
    if (size <= kSpareBytes) [[likely]] {
      std::memcpy(room(kSpareBytes), &from.bytes_[start], kSpareBytes);
    } else {
      std::memcpy(room(size), &from.bytes_[start], size);
    }
    size_ += size;
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  [[nodiscard]] size_t size() const { return size_; }
  void clear() { size_ = 0; }

 private:
  using WireType = protozero::pbf_wire_type;
  static constexpr size_t kMaxVarintBytes = 10;
  static constexpr size_t kSpareBytes = 16;  // There are always so many past the end.

  static char* put_varint(char* at, uint64_t value) {
    return at + protozero::add_varint_to_buffer(at, value);
  }
  // Leaves room for a number after the key.
  char* put_key(Field field, WireType type) {
    return put_varint(room(2 * kMaxVarintBytes), protozero::tag_and_type(field, type));
  }
  char* room(size_t bytes) {
    if (size_ + bytes + kSpareBytes > bytes_.size()) [[unlikely]] {
      grow(bytes);
    }
    return bytes_.data() + size_;
  }
  void end_at(const char* end) { size_ = end - bytes_.data(); }

  [[gnu::noinline]] void grow(size_t bytes) { bytes_.resize(2 * (size_ + bytes + kSpareBytes)); }
  [[gnu::noinline]] void put_long_length(size_t start) {
    const size_t length = size_ - start;
    const size_t extra = protozero::length_of_varint(length) - 1;
    room(extra);
    std::memmove(&bytes_[start + extra], &bytes_[start], length);
    put_varint(&bytes_[start - 1], length);
    size_ += extra;
  }

  std::vector<char> bytes_;
  size_t size_ = 0;
};

}  // namespace weft::formats::perfetto
