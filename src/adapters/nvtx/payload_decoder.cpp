#include "adapters/nvtx/payload_decoder.hpp"

#include <charconv>

#include "adapters/nvtx/payload_values.hpp"
#include "adapters/nvtx/registry.hpp"

namespace weft::nvtx {
namespace {

// How many bytes something takes, if that could be told.
using Size = std::optional<uint64_t>;

// A value's name within its payload, such as "tensor.shape[1]": a list from the inside outwards.
struct Path {
  const Path* outer;
  const char* name;  // Null for an element, which has an index instead.
  uint64_t index;
  Use use;
};

class TextWriter {
 public:
  explicit TextWriter(DecodedPayloads& out) : out_(&out), room_(out.spare_room()) {}

  void add(std::string_view text) {
    fits_ = fits_ && text.size() <= room_.size() - size_;
    if (fits_) size_ = std::ranges::copy(text, room_.data() + size_).out - room_.data();
  }

  void add(const Path& path) {
    if (path.outer != nullptr) add(*path.outer);
    if (path.name == nullptr) {
      std::array<char, 22> text = {'['};
      char* end = std::to_chars(&text[1], &text.back(), path.index).ptr;
      *end++ = ']';
      add({text.data(), end});
    } else if (*path.name != '\0') {
      if (!empty()) add(".");
      add(path.name);
    }
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  std::optional<std::string_view> finish() {
    return fits_ ? std::optional(out_->keep(size_)) : std::nullopt;
  }

 private:
  DecodedPayloads* out_;
  std::span<char> room_;
  size_t size_ = 0;
  bool fits_ = true;
};

// A struct that is being read, with the places of those of its fields that have been found.
struct Record {
  std::span<const Field> fields;
  Bytes bytes;
  std::array<uint32_t, Type::kMostFields> offsets;
  size_t placed = 0;

  [[nodiscard]] Bytes at(uint64_t index) const {
    return index < placed && offsets[index] < Type::kTooLarge ? bytes.from(offsets[index])
                                                              : Bytes{};
  }
};

Bytes bytes_of(const PayloadData& payload) {
  if (payload.data == nullptr) return {};
  return {static_cast<const char*>(payload.data), std::min(payload.size, Type::kTooLarge)};
}

bool is_integer(const Type& type) {
  return type.kind == Kind::kSigned || type.kind == Kind::kUnsigned || type.kind == Kind::kEnum;
}

// A length, the product of several, or the index of a union's member.
Size read_count(const Field& field, Bytes bytes) {
  const Type& type = *field.type;
  if (!is_integer(type) || field.storage != Storage::kEmbedded) return std::nullopt;
  if (field.extent > Extent::kZeroTerminated) return std::nullopt;
  uint64_t factors = field.extent == Extent::kFixed ? field.detail : 1;
  if (field.extent == Extent::kZeroTerminated) factors = count_before_zero(bytes, type.size);
  uint64_t product = factors > 0 ? 1 : 0;
  for (uint64_t index = 0; index < factors; ++index) {
    const Size factor = read_integer(type, bytes.from(index * type.size));
    if (!factor || *factor >= Type::kTooLarge) return std::nullopt;
    product *= *factor;
    if (product >= Type::kTooLarge) return std::nullopt;
  }
  return product;
}

class Decoder {
 public:
  Decoder(const void* domain, std::span<const PayloadData> payloads, DecodedPayloads& out)
      : domain_(domain), payloads_(payloads), out_(&out) {}

  void read_payloads() {
    // A payload, or a field, that has no name is known by its index unless it is the only one.
    const Path named = {.name = "payload"};
    for (uint64_t index = 0; index < payloads_.size(); ++index) {
      const Type& type = type_with_id(domain_, payloads_[index].type);
      const Path numbered = {.outer = &named, .index = index};
      nameless_ = payloads_.size() > 1 ? &numbered : &named;
      base_ = bytes_of(payloads_[index]);
      if (type.kind == Kind::kStruct) {
        read_struct(type, base_, nullptr);
      } else if (type.kind == Kind::kString) {
        read_string(type, base_, *nameless_);
      } else {
        // A payload of a predefined type that is larger than one value is an array.
        const bool has_size = payloads_[index].size != PayloadData::kUnstatedSize;
        const uint64_t count = has_size && type.size > 0 ? base_.size / type.size : 1;
        count > 1 ? read_array(type, base_, count, *nameless_) : read_one(type, base_, *nameless_);
      }
    }
    nameless_ = nullptr;
  }

 private:
  void add(const Path& path, ValueType type, uint64_t value, std::string_view text = {}) {
    if (path.use == Use::kHidden) return;
    if (path.use == Use::kMessage && type == ValueType::kText) {
      out_->message = text;
      return;
    }
    TextWriter key(*out_);
    key.add(path);
    if (const auto kept = key.finish()) out_->add({*kept, type, value, text});
  }

  // It ends at a zero, or where the bytes do.
  void read_string(const Type& type, Bytes bytes, const Path& path) {
    if (bytes.data == nullptr || path.use == Use::kHidden) return;
    bytes = bytes.first(count_before_zero(bytes, type.size) * type.size);
    add(path, ValueType::kText, 0,
        type.size == 1 ? std::string_view(bytes.data, bytes.size)
                       : out_->keep(convert_to_utf8(bytes, type.size, out_->spare_room())));
  }

  // As its name, the names of its flags, or else its number.
  void read_enum(const Type& type, Bytes bytes, const Path& path) {
    const uint64_t value = bytes.bits(type.size);
    const auto exact = std::ranges::find(type.enumerators(), value, &Enumerator::value);
    if (exact != type.enumerators().end()) return add(path, ValueType::kText, 0, exact->name);
    TextWriter names(*out_);
    uint64_t unnamed = value;
    for (const Enumerator& flag : type.enumerators()) {
      if (flag.is_flag == 0 || (flag.value & ~value) != 0 || (flag.value & unnamed) == 0) continue;
      if (!names.empty()) names.add("|");
      names.add(flag.name);
      unnamed &= ~flag.value;
    }
    const auto text = unnamed == 0 && value != 0 ? names.finish() : std::nullopt;
    text ? add(path, ValueType::kText, 0, *text) : add(path, ValueType::kUnsigned, value);
  }

  void read_scalar(const Type& type, Bytes bytes, const Path& path) {
    switch (type.kind) {
      case Kind::kSigned:
      case Kind::kUnsigned:
        if (const auto value = read_integer(type, bytes)) {
          add(path, type.kind == Kind::kSigned ? ValueType::kSigned : ValueType::kUnsigned, *value);
        }
        break;
      case Kind::kReal:
      case Kind::kBrainFloat:
        add(path, ValueType::kReal, std::bit_cast<uint64_t>(read_real(type, bytes)));
        break;
      case Kind::kAddress:
        add(path, ValueType::kAddress, bytes.bits(type.size));
        break;
      case Kind::kCategory:
        out_->category = static_cast<uint32_t>(bytes.bits(type.size));
        break;
      case Kind::kRegisteredString:
        if (const probe::Interned* string = registered_string(bytes.bits(type.size))) {
          add(path, ValueType::kText, 0, string->text);
        }
        break;
      case Kind::kEnum:
        read_enum(type, bytes, path);
        break;
      default:
        break;
    }
  }

  Size read_one(const Type& type, Bytes bytes, const Path& path) {
    if (type.kind == Kind::kStruct) return read_struct(type, bytes, &path);
    if (type.size == 0) return std::nullopt;
    if (type.size <= bytes.size) read_scalar(type, bytes, path);
    return type.size;
  }

  Size read_array(const Type& type, Bytes bytes, uint64_t count, const Path& path) {
    const uint64_t shown = std::min(count, DecodedPayloads::kMostElements);
    Size end = 0;
    for (uint64_t index = 0; index < shown && end; ++index) {
      const Size size = read_one(type, bytes.from(*end), {&path, nullptr, index, path.use});
      end = size ? Size(*end + *size) : std::nullopt;
    }
    if (shown == count) return end;
    if (type.kind != Kind::kOpaque && count * type.size <= bytes.size) {
      add({&path, "length", 0, path.use}, ValueType::kUnsigned, count);
    }
    return type.size > 0 ? Size(count * type.size) : std::nullopt;
  }

  [[nodiscard]] static Size count_in_field(const Record& record, uint64_t index) {
    if (index >= record.placed) return std::nullopt;
    return read_count(record.fields[index], record.at(index));
  }

  // That payload is an integer, or a struct of one field.
  [[nodiscard]] Size count_in_payload(uint64_t index) const {
    if (index >= payloads_.size()) return std::nullopt;
    const Type& type = type_with_id(domain_, payloads_[index].type);
    const bool has_field = type.kind == Kind::kStruct && type.member_count > 0;
    const Field field = has_field ? type.fields()[0] : Field{.type = &type};
    return read_count(field, bytes_of(payloads_[index]).from(field.offset));
  }

  [[nodiscard]] Size count_of(const Field& field, const Record& record, Bytes bytes) const {
    switch (field.extent) {
      case Extent::kZeroTerminated:
        return field.type->size > 0 ? Size(count_before_zero(bytes, field.type->size))
                                    : std::nullopt;
      case Extent::kLengthInField:
        return count_in_field(record, field.detail);
      case Extent::kLengthInPayload:
        return count_in_payload(field.detail);
      default:
        return field.detail;
    }
  }

  Size read_union(const Field& field, const Record& record, Bytes bytes, const Path& path) {
    const Type& type = *field.type;
    if (const Size index = count_in_field(record, field.detail);
        index && *index < type.member_count) {
      const Field& member = type.fields()[*index];
      const Record none = {};
      const Bytes place = bytes.from(member.offset);
      read_field(member, none, member.storage == Storage::kEmbedded ? place : follow(member, place),
                 path_of(type, *index, &path));
    }
    return type.size > 0 ? Size(type.size) : std::nullopt;
  }

  // `bytes` start at the value itself, wherever that is stored.
  Size read_field(const Field& field, const Record& record, Bytes bytes, const Path& path) {
    const Type& type = *field.type;
    if (bytes.data == nullptr || fields_left_ == 0) return std::nullopt;
    --fields_left_;
    if (field.extent == Extent::kOne) {
      return type.kind == Kind::kUnion ? read_union(field, record, bytes, path)
                                       : read_one(type, bytes, path);
    }
    const Size count = count_of(field, record, bytes);
    if (!count) return std::nullopt;
    const uint64_t terminator = field.extent == Extent::kZeroTerminated ? type.size : 0;
    if (type.kind != Kind::kString) {
      const Size size = read_array(type, bytes, *count, path);
      return size ? Size(*size + terminator) : std::nullopt;
    }
    const uint64_t size = *count * type.size;
    // A string may end with its payload in place of a zero, but not be cut short by it.
    if (std::max(size, terminator) <= bytes.size) read_string(type, bytes.first(size), path);
    return size + terminator;
  }

  // What a pointer or an offset leads to, or nothing if that is outside the event's payloads.
  [[nodiscard]] Bytes follow(const Field& field, Bytes place) const {
    if (place.size < sizeof(uint64_t)) return {};
    const uint64_t value = place.bits(sizeof(uint64_t));
    if (field.storage == Storage::kOffsetFromBase) return base_.from(value);
    if (field.storage == Storage::kOffsetFromHere) return place.from(sizeof value).from(value);
    for (const PayloadData& payload : payloads_) {
      const uint64_t offset = value - reinterpret_cast<uintptr_t>(payload.data);
      const size_t known_size = payload.size == PayloadData::kUnstatedSize ? 1 : payload.size;
      if (offset < known_size) return bytes_of(payload).from(offset);
    }
    if (field.storage != Storage::kDeepCopy) return {};
    return bytes_of(
        {.size = PayloadData::kUnstatedSize, .data = std::bit_cast<const void*>(value)});
  }

  [[nodiscard]] Path path_of(const Type& type, uint64_t index, const Path* outer) const {
    const Field& field = type.fields()[index];
    const Use use = outer != nullptr && outer->use == Use::kHidden ? Use::kHidden : field.use;
    if (field.name != nullptr) return {outer, field.name, 0, use};
    return {outer != nullptr ? outer : nameless_, type.member_count == 1 ? "" : nullptr, index,
            use};
  }

  Size read_struct(const Type& type, Bytes bytes, const Path* path) {
    Record record;  // NOLINT: its offsets are filled as used
    record.fields = type.fields();
    record.bytes = bytes;
    Size next = 0;
    for (const Field& field : record.fields) {
      if (fields_left_ == 0) return std::nullopt;
      uint64_t offset = field.offset;
      if (offset == Field::kAfterPrevious && next && field.alignment != 0) {
        offset = round_up(*next, field.alignment);
      }
      const size_t index = record.placed++;
      record.offsets[index] = static_cast<uint32_t>(std::min(offset, Type::kTooLarge));
      const Size size =
          field.storage == Storage::kEmbedded
              ? read_field(field, record, record.at(index), path_of(type, index, path))
              : field.size();
      next = size && offset < Type::kTooLarge ? Size(offset + *size) : std::nullopt;
    }
    // These come last, since a pointer's length often follows it.
    for (size_t index = 0; index < record.placed; ++index) {
      const Field& field = record.fields[index];
      if (field.storage == Storage::kEmbedded) continue;
      read_field(field, record, follow(field, record.at(index)), path_of(type, index, path));
    }
    if (type.size > 0) return type.size;
    return next && type.alignment > 0 ? Size(round_up(*next, type.alignment)) : std::nullopt;
  }

  const void* domain_;
  std::span<const PayloadData> payloads_;
  DecodedPayloads* out_;
  Bytes base_;
  const Path* nameless_ = nullptr;
  // Arrays of structs of arrays multiply, and an event must not take long.
  size_t fields_left_ = 1024;
};

std::optional<EntryType> entry_type_of(PayloadType type) {
  constexpr std::array kTypes = {EntryType::kUint64, EntryType::kInt64, EntryType::kDouble,
                                 EntryType::kUint32, EntryType::kInt32, EntryType::kFloat};
  const size_t index = static_cast<size_t>(type) - static_cast<size_t>(PayloadType::kUint64);
  return index < kTypes.size() ? std::optional(kTypes[index]) : std::nullopt;
}

}  // namespace

void decode(const void* domain, const PayloadData* payloads, size_t count, DecodedPayloads& out) {
  if (payloads != nullptr) Decoder(domain, {payloads, count}, out).read_payloads();
}

void decode_attached(const void* domain, const EventAttributes& attributes, DecodedPayloads& out) {
  if (attributes.payload_type == PayloadType::kExtended) {
    decode(domain, std::bit_cast<const PayloadData*>(attributes.payload),
           std::max(attributes.payload_count, 0), out);
  } else if (const std::optional<EntryType> type = entry_type_of(attributes.payload_type)) {
    const PayloadData one = {static_cast<uint64_t>(*type), PayloadData::kUnstatedSize,
                             &attributes.payload};
    decode(domain, &one, 1, out);
  }
}

}  // namespace weft::nvtx
