#include "tools/catalogue.hpp"

#include <cxxabi.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <string>

#include "probe/guards.hpp"
#include "tools/parcel.hpp"
#include "tools/pool.hpp"

namespace weft::tools {
namespace {

struct Operation : weft_tool_operation {
  const Operation* next_in_bucket;
};

struct Device : weft_tool_device {
  const Device* next;
};

std::array<std::atomic<const Operation*>, 1U << 12> buckets;
std::array<std::atomic<const Operation*>, 1U << 18> by_number;
std::atomic<uint32_t> last_number = 0;
std::atomic<const Device*> devices = nullptr;

using OwnedText = std::unique_ptr<char, decltype([](char* text) { std::free(text); })>;

// Null for what is no C++ symbol.
OwnedText demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return nullptr;
  return OwnedText(abi::__cxa_demangle(std::string(name).c_str(), nullptr, nullptr, nullptr));
}

Operation* add_operation(std::string_view category, std::string_view name) {
  if (last_number + 1 >= by_number.size()) return nullptr;
  const uint32_t number = ++last_number;
  if (number >= by_number.size()) return nullptr;
  const probe::KeepErrno keep_errno;
  const OwnedText demangled = demangle(name);
  const std::string_view readable = demangled != nullptr ? demangled.get() : name;
  auto* added = create<Operation>(category.size() + name.size() + readable.size() + 3);
  if (added == nullptr) return nullptr;
  TextWriter texts(added + 1);
  added->number = number;
  added->category = texts.add(category);
  added->name = texts.add(name);
  added->demangled = texts.add(readable);
  by_number[number] = added;
  return added;
}

}  // namespace

const weft_tool_operation* find_operation(std::string_view category, std::string_view name) {
  std::atomic<const Operation*>& bucket =
      buckets[std::hash<std::string_view>()(name) % buckets.size()];
  // If another thread adds the same name first, this one's number is never seen in a record.
  Operation* added = nullptr;
  for (const Operation* first = bucket;;) {
    for (const Operation* entry = first; entry != nullptr; entry = entry->next_in_bucket) {
      if (entry->name == name && entry->category == category) return entry;
    }
    if (added == nullptr) added = add_operation(category, name);
    if (added == nullptr) return nullptr;
    added->next_in_bucket = first;
    if (bucket.compare_exchange_strong(first, added)) return added;
  }
}

const weft_tool_operation* operation(uint32_t number) {
  return number < by_number.size() ? by_number[number].load() : nullptr;
}

void add_device(uint32_t number, std::string_view name, std::string_view uuid,
                std::span<const probe::Constant> properties) {
  if (device(number) != nullptr) return;
  size_t bytes = name.size() + uuid.size() + 2;
  for (const auto& [key, text] : properties) {
    bytes += sizeof(weft_tool_attribute) + key.size() + text.size() + 2;
  }
  auto* added = create<Device>(bytes);
  if (added == nullptr) return;
  auto* property = reinterpret_cast<weft_tool_attribute*>(added + 1);
  TextWriter texts(property + properties.size());
  *added = {{number, texts.add(name), texts.add(uuid), property, properties.size()}, devices};
  for (const auto& [key, text] : properties) {
    *property++ = {texts.add(key), WEFT_TOOL_TEXT, {.as_text = texts.add(text)}};
  }
  while (!devices.compare_exchange_weak(added->next, added)) {
  }
}

const weft_tool_device* device(uint32_t number) {
  const Device* entry = devices;
  while (entry != nullptr && entry->number != number) entry = entry->next;
  return entry;
}

}  // namespace weft::tools
