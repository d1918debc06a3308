#include "adapters/nvtx/payload_types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include "adapters/nvtx/registry.hpp"
#include "probe/guards.hpp"

namespace weft::nvtx {
namespace {

constexpr Type kUnknown;

// The probe has the program's ABI, so its own sizes are the right ones.
template <class T, Kind kKind = std::is_signed_v<T> ? Kind::kSigned : Kind::kUnsigned>
constexpr Type kScalar = {kKind, sizeof(T), alignof(T)};

struct alignas(16) Bits128 {
  std::array<uint64_t, 2> halves;
};

const Type& predefined(EntryType id) {
  using enum EntryType;
  switch (id) {
      // clang-format off
    case kChar: return kScalar<char>;
    case kInt8: return kScalar<int8_t>;
    case kUnsignedChar: case kUint8: case kChar8: return kScalar<uint8_t>;
    case kShort: case kInt16: return kScalar<int16_t>;
    case kUnsignedShort: case kUint16: case kChar16: return kScalar<uint16_t>;
    case kInt: case kInt32: return kScalar<int32_t>;
    case kUnsignedInt: case kUint32: case kChar32: case kProcess32: case kThread32:
      return kScalar<uint32_t>;
    case kLong: case kLongLong: case kInt64: return kScalar<int64_t>;
    case kUnsignedLong: case kUnsignedLongLong: case kUint64: case kSize: case kProcess64:
    case kThread64: return kScalar<uint64_t>;
    case kWideChar: return kScalar<wchar_t>;
    case kInt128: return kScalar<Bits128, Kind::kSigned>;
    case kUint128: return kScalar<Bits128, Kind::kUnsigned>;
    case kFloat16: return kScalar<uint16_t, Kind::kReal>;
    case kBrainFloat16: return kScalar<uint16_t, Kind::kBrainFloat>;
    case kFloat: case kFloat32: case kTensorFloat32: return kScalar<float, Kind::kReal>;
    case kDouble: case kFloat64: return kScalar<double, Kind::kReal>;
    case kLongDouble: return kScalar<long double, Kind::kReal>;
    case kAddress: return kScalar<void*, Kind::kAddress>;
    case kCategory: return kScalar<uint32_t, Kind::kCategory>;
    case kString: case kStringUtf8: return kScalar<char, Kind::kString>;
    case kStringUtf16: return kScalar<char16_t, Kind::kString>;
    case kStringUtf32: return kScalar<char32_t, Kind::kString>;
    case kRegisteredString: return kScalar<void*, Kind::kRegisteredString>;
    case kByte: return kScalar<uint8_t, Kind::kOpaque>;
    case kColor: return kScalar<uint32_t, Kind::kOpaque>;
    case kScope: return kScalar<uint64_t, Kind::kOpaque>;
    case kFloat128: return kScalar<Bits128, Kind::kOpaque>;
      // clang-format on
  }
  return kUnknown;
}
static_assert(sizeof(long) == 8 && sizeof(void*) == 8);

template <class T>
const T* lasting_copy(std::span<const T> items) {
  static_assert(std::has_unique_object_representations_v<T>);
  static_assert(sizeof(probe::Interned) % alignof(T) == 0);  // The text follows it.
  const probe::Interned* copy =
      probe::intern({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  return copy != nullptr ? reinterpret_cast<const T*>(copy->text.data()) : nullptr;
}

const char* lasting_name(const char* name) {
  const probe::Interned* copy = name != nullptr && *name != '\0' ? probe::intern(name) : nullptr;
  return copy != nullptr ? copy->text.data() : nullptr;
}

// A dynamic id stands for its type in every domain.
const void* scope_of(const void* domain, uint64_t id) {
  return id < kFirstDynamicId ? domain : nullptr;
}

template <class Member>
uint64_t keep(const void* domain, uint64_t wanted_id, Type type, std::span<const Member> members) {
  type.members = lasting_copy(members);
  type.member_count = members.size();
  const Type* kept = type.members != nullptr ? lasting_copy<Type>({&type, 1}) : nullptr;
  const bool is_static = wanted_id >= kFirstStaticId && wanted_id < kFirstDynamicId;
  const uint64_t id = is_static ? wanted_id : kFirstDynamicId + reinterpret_cast<uintptr_t>(kept);
  return kept != nullptr && remember(scope_of(domain, id), id, kept) ? id : 0;
}

// Fields that a description must have are read whatever its mask says, as programs leave them out.
template <class Description>
uint64_t if_present(const Description& description, uint64_t bit, const uint64_t& field) {
  return (description.present & bit) != 0 ? field : 0;
}

std::optional<Extent> extent_of(const EntryDescription& entry, bool is_string) {
  switch (entry.flags & EntryDescription::kArrayBits) {
    case 0:
      if (!is_string) return Extent::kOne;
      return entry.detail > 0 ? Extent::kFixed : Extent::kZeroTerminated;
    case EntryDescription::kFixedArray:
      return Extent::kFixed;
    case EntryDescription::kZeroTerminated:
      if (is_string && entry.detail > 0) return std::nullopt;  // A list of strings.
      return Extent::kZeroTerminated;
    case EntryDescription::kLengthInEntry:
      return Extent::kLengthInField;
    case EntryDescription::kLengthInPayload:
      return Extent::kLengthInPayload;
    default:
      return std::nullopt;
  }
}

Storage storage_of(const EntryDescription& entry, bool is_string, bool allows_deep_copy) {
  if ((entry.flags & EntryDescription::kOffsetFromBase) != 0) return Storage::kOffsetFromBase;
  if ((entry.flags & EntryDescription::kOffsetFromHere) != 0) return Storage::kOffsetFromHere;
  const bool is_char_pointer =
      is_string && entry.detail == 0 && (entry.flags & EntryDescription::kArrayBits) == 0;
  if ((entry.flags & EntryDescription::kPointer) == 0 && !is_char_pointer)
    return Storage::kEmbedded;
  const bool is_deep = allows_deep_copy && (entry.flags & EntryDescription::kDeepCopy) != 0;
  return is_deep ? Storage::kDeepCopy : Storage::kPointer;
}

Use use_of(const EntryDescription& entry) {
  if ((entry.flags & EntryDescription::kMessage) != 0) return Use::kMessage;
  return (entry.flags & EntryDescription::kHidden) != 0 ? Use::kHidden : Use::kArgument;
}

Field field_of(const void* domain, const SchemaDescription& schema, const EntryDescription& entry) {
  const Type* type = &type_with_id(domain, entry.type);
  const bool is_string = type->kind == Kind::kString;
  const std::optional<Extent> extent = extent_of(entry, is_string);
  if (!extent || type->depth >= Type::kMostDepth) type = &kUnknown;

  const uint64_t flags = if_present(schema, SchemaDescription::kHasFlags, schema.flags);
  const Storage storage = storage_of(entry, is_string, (flags & SchemaDescription::kDeepCopy) != 0);
  uint64_t alignment = storage == Storage::kEmbedded ? type->alignment : alignof(void*);
  if (const uint64_t packing = if_present(schema, SchemaDescription::kHasPacking, schema.packing)) {
    alignment = std::min(alignment, packing);
  }
  const bool follows =
      entry.offset == 0 && &entry != schema.entries && schema.layout < Layout::kUnion;
  return {.name = lasting_name(entry.name),
          .type = type,
          .detail = std::min(entry.detail, Type::kTooLarge),
          .offset = follows ? Field::kAfterPrevious : std::min(entry.offset, Type::kTooLarge),
          .alignment = alignment,
          .extent = extent.value_or(Extent::kOne),
          .storage = storage,
          .use = use_of(entry)};
}

// An offset of 0 is also what offsetof gives for a first member that is not listed first. That is
// its meaning where there is no room for the field after the one before.
bool has_room_at(uint64_t offset, const Field& field, std::span<const Field> all, uint64_t size) {
  const uint64_t end = offset + field.size().value_or(0);
  return (size == 0 || end <= size) && std::ranges::none_of(all, [&](const Field& other) {
           return other.offset < end && offset < other.offset + other.size().value_or(0);
         });
}

// Gives each field its offset as far as that is the same in every payload, and returns their end.
std::optional<uint64_t> lay_out(std::span<Field> fields, uint64_t stated_size) {
  std::optional<uint64_t> next = 0;
  std::optional<uint64_t> end = 0;
  for (Field& field : fields) {
    if (field.offset == Field::kAfterPrevious && next && field.alignment != 0) {
      const uint64_t offset = std::min(round_up(*next, field.alignment), Type::kTooLarge);
      const bool is_start_free = has_room_at(0, field, fields, stated_size);
      field.offset = is_start_free && !has_room_at(offset, field, fields, stated_size) ? 0 : offset;
    }
    const bool is_placed = field.offset != Field::kAfterPrevious && field.size();
    next = is_placed ? std::optional(field.offset + *field.size()) : std::nullopt;
    end = end && next ? std::optional(std::max(*end, *next)) : std::nullopt;
  }
  return end;
}

}  // namespace

std::optional<uint64_t> Field::size() const {
  if (storage != Storage::kEmbedded) return sizeof(void*);
  if (type->size == 0 || (extent != Extent::kOne && extent != Extent::kFixed)) return std::nullopt;
  return std::min(type->size * (extent == Extent::kFixed ? detail : 1), Type::kTooLarge);
}

uint64_t register_type(const void* domain, const SchemaDescription& schema) {
  if (schema.entries == nullptr || schema.layout < Layout::kStatic ||
      schema.layout > Layout::kUnionWithSelector) {
    return 0;
  }
  std::array<Field, Type::kMostFields> storage;  // NOLINT: filled as used
  const auto fields = std::span(storage).first(std::min(schema.entry_count, storage.size()));
  Type type = {.kind = schema.layout == Layout::kUnion ? Kind::kUnion : Kind::kStruct,
               .alignment = 1};
  bool is_understood = fields.size() == schema.entry_count;
  for (size_t index = 0; index < fields.size(); ++index) {
    const Field& field = fields[index] = field_of(domain, schema, schema.entries[index]);
    is_understood = is_understood && field.alignment != 0;
    type.alignment = std::max(type.alignment, field.alignment);
    type.depth = std::max(type.depth, field.type->depth + 1);
  }
  // NVTX doesn't say how wide a selector inside a union is.
  if (schema.layout == Layout::kUnionWithSelector) type.kind = Kind::kOpaque;

  if (schema.layout != Layout::kDynamic) {
    type.size = if_present(schema, SchemaDescription::kHasSize, schema.size);
  }
  const std::optional<uint64_t> end = lay_out(fields, type.size);
  if (type.size == 0 && end && is_understood) type.size = round_up(*end, type.alignment);
  type.size = std::min(type.size, Type::kTooLarge);
  if (!is_understood) type.alignment = 0;
  return keep<Field>(domain, if_present(schema, SchemaDescription::kHasId, schema.id), type,
                     fields);
}

uint64_t register_type(const void* domain, const EnumDescription& enumeration) {
  uint64_t size = if_present(enumeration, EnumDescription::kHasSize, enumeration.size);
  if (size == 0) size = sizeof(int);
  const size_t count = enumeration.entry_count;
  if (enumeration.entries == nullptr || size > 8 || !std::has_single_bit(size)) return 0;

  const probe::KeepErrno keep_errno;
  auto* enumerators = static_cast<Enumerator*>(calloc(count + 1, sizeof(Enumerator)));
  if (enumerators == nullptr) return 0;
  size_t named = 0;
  for (const EnumeratorDescription& entry : std::span(enumeration.entries, count)) {
    // A negative one comes widened to 64 bits.
    const uint64_t value = entry.value & (UINT64_MAX >> (64 - (8 * size)));
    if (const char* name = lasting_name(entry.name)) {
      enumerators[named++] = {name, value, static_cast<uint64_t>(entry.is_flag != 0)};
    }
  }
  const uint64_t id =
      keep<Enumerator>(domain, if_present(enumeration, EnumDescription::kHasId, enumeration.id),
                       {Kind::kEnum, size, size}, {enumerators, named});
  free(enumerators);
  return id;
}

const Type& type_with_id(const void* domain, uint64_t id) {
  if (id < kFirstStaticId) return predefined(static_cast<EntryType>(id));
  const auto* type = static_cast<const Type*>(recall(scope_of(domain, id), id));
  return type != nullptr ? *type : kUnknown;
}

}  // namespace weft::nvtx
