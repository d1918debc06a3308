#include "tools/parcel.hpp"

#include <algorithm>
#include <array>

#include "tools/catalogue.hpp"
#include "tools/pool.hpp"

namespace weft::tools {
namespace {

using probe::Argument;
using probe::Seen;

static_assert(WEFT_TOOL_INT == int{static_cast<uint8_t>(ValueType::kSigned)} &&
              WEFT_TOOL_REAL == int{static_cast<uint8_t>(ValueType::kReal)} &&
              WEFT_TOOL_BYTES == int{static_cast<uint8_t>(ValueType::kBytes)} &&
              WEFT_TOOL_POINTER == int{static_cast<uint8_t>(ValueType::kAddress)} &&
              WEFT_TOOL_TEXT == int{static_cast<uint8_t>(ValueType::kText)});

uint32_t flags_of(const Seen& event) {
  constexpr auto kFlags =
      std::to_array<std::pair<Traits, uint32_t>>({{kFailed, WEFT_TOOL_FAILED},
                                                  {kWaits, WEFT_TOOL_WAITS},
                                                  {kLaunches, WEFT_TOOL_LAUNCHES},
                                                  {kCommunication, WEFT_TOOL_COMMUNICATION}});
  uint32_t flags = 0;
  for (const auto& [trait, flag] : kFlags) {
    if (event.label != nullptr && (event.label->schema.traits & trait) != 0) flags |= flag;
  }
  return flags;
}

// Links are left out, since a record's ids stand for them.
void visit_attributes(const Seen& event, const auto& visit) {
  if (event.label != nullptr) {
    const probe::Schema& schema = event.label->schema;
    for (size_t i = 0; i < std::min(schema.keys.size(), event.values.size()); ++i) {
      const auto& [key, type] = schema.keys[i];
      if (type != ValueType::kLinkIn && type != ValueType::kLinkOut) {
        visit(Argument{key, type, event.values[i]});
      }
    }
    for (const auto& [key, text] : schema.constants)
      visit(Argument{key, ValueType::kText, 0, text});
  }
  if (!event.track.empty()) visit(Argument{"track", ValueType::kText, 0, event.track});
  for (const Argument& argument : event.arguments) visit(argument);
}

void visit_attributes(const weft_tool_record& record, const auto& visit) {
  for (const auto& [key, type, value] : std::span(record.attributes, record.attribute_count)) {
    visit(Argument{key, static_cast<ValueType>(type), value.as_uint,
                   type == WEFT_TOOL_TEXT ? value.as_text : ""});
  }
}

// The record gets the attributes of each of the sources.
Parcel* build(const weft_tool_record& outline, std::string_view category, std::string_view name,
              const auto&... sources) {
  // An operation's texts last, and a kernel's name can be long.
  const weft_tool_operation* known = operation(outline.operation);
  size_t count = 0;
  size_t text_bytes = known != nullptr ? 0 : category.size() + name.size() + 2;
  const auto measure = [&](const Argument& argument) {
    ++count;
    text_bytes += argument.key.size() + argument.text.size() + 2;
  };
  (visit_attributes(sources, measure), ...);
  auto* parcel = create<Parcel>((count * sizeof(weft_tool_attribute)) + text_bytes);
  if (parcel == nullptr) return nullptr;

  auto* attribute = reinterpret_cast<weft_tool_attribute*>(parcel + 1);
  TextWriter texts(attribute + count);
  weft_tool_record& record = parcel->record = outline;
  record.category = known != nullptr ? known->category : texts.add(category);
  record.name = known != nullptr ? known->name : texts.add(name);
  record.attributes = attribute;
  record.attribute_count = count;
  const auto write = [&](const Argument& argument) {
    const ValueType type = argument.type <= ValueType::kText ? argument.type : ValueType::kUnsigned;
    *attribute = {texts.add(argument.key), static_cast<uint32_t>(type), {argument.value}};
    if (type == ValueType::kText) attribute->value.as_text = texts.add(argument.text);
    ++attribute;
  };
  (visit_attributes(sources, write), ...);
  return parcel;
}

}  // namespace

weft_tool_record outline(const Seen& event, weft_tool_kind kind) {
  const probe::Schema& schema = event.label->schema;
  // Only these are sure to be few: a program can make up annotations' names without end.
  const weft_tool_operation* known = (schema.traits & (kApiCall | kSymbol)) != 0
                                         ? find_operation(schema.category, name_of(event))
                                         : nullptr;
  return {.kind = kind,
          .flags = flags_of(event),
          .operation = known != nullptr ? known->number : 0,
          .device = WEFT_TOOL_NONE,
          .queue = WEFT_TOOL_NONE};
}

std::string_view name_of(const Seen& event) {
  return event.name.empty() ? event.label->name : event.name;
}

uint64_t link_of(const Seen& event, ValueType type) {
  const std::span<const probe::Key> keys = event.label->schema.keys;
  for (size_t i = 0; i < std::min(keys.size(), event.values.size()); ++i) {
    if (keys[i].type == type) return event.values[i];
  }
  return 0;
}

Parcel* pack(const weft_tool_record& outline, const Seen& event) {
  return build(outline, event.label->schema.category, name_of(event), event);
}

Parcel* copy(const weft_tool_record& record) {
  return build(record, record.category, record.name, record);
}

void complete(Parcel*& parcel, const Seen* end, uint64_t time) {
  weft_tool_record& record = parcel->record;
  record.end = time;
  record.flags |= end != nullptr ? flags_of(*end) : uint32_t{WEFT_TOOL_UNFINISHED};
  if (end == nullptr || (end->label == nullptr && end->arguments.empty())) return;
  if (Parcel* whole = build(record, record.category, record.name, record, *end)) {
    deallocate(std::exchange(parcel, whole));
  }
}

}  // namespace weft::tools
