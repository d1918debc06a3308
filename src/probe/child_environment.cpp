#include "probe/child_environment.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <span>

#include "wire/environment.hpp"
#include "wire/handshake.hpp"

namespace weft::probe {
namespace {

using wire::Setting;

constexpr size_t kSettings = 2 + std::tuple_size_v<wire::LoaderSettings>;

// Copies, since a program that sets its own title writes over the environment that it was given.
std::array<char, 64> endpoint_text;
std::array<char, PATH_MAX> cupti_path;
std::array<char, PATH_MAX> probe_path;
constinit std::array<Setting, kSettings> weft_variables;

std::string_view keep(const char* text, std::span<char> copy) {
  if (text == nullptr || std::strlen(text) >= copy.size()) return "";
  return std::strcpy(copy.data(), text);
}

std::span<char* const> entries_of(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

bool sets(const char* entry, std::string_view variable) {
  return std::strncmp(entry, variable.data(), variable.size()) == 0 &&
         entry[variable.size()] == '=';
}

// Null if it is not set. Of several, the dynamic linker heeds the last.
const char* value_in(std::span<char* const> entries, std::string_view variable) {
  const char* value = nullptr;
  for (const char* entry : entries) {
    if (sets(entry, variable)) value = entry + variable.size() + 1;
  }
  return value;
}

// A variable that is no list keeps any value, which may be another tool's.
bool is_missing(const Setting& setting, const char* value) {
  if (setting.item.empty()) return false;
  return value == nullptr ||
         (setting.is_list && std::string_view(value).find(setting.item) == std::string_view::npos);
}

// A copy of an environment, laid out as its pointers and then the text of its new entries.
class Copy {
 public:
  Copy(std::span<char* const> entries, void* memory)
      : first_(static_cast<char**>(memory)),
        last_(std::ranges::copy(entries, first_).out),
        text_(reinterpret_cast<char*>(last_ + kSettings + 1)) {}

  // `write` is given the place for the value, and returns the end of that.
  template <class Write>
  void set(std::string_view variable, Write write) {
    last_ = std::remove_if(first_, last_, [&](const char* entry) { return sets(entry, variable); });
    *last_++ = text_;
    text_ = std::ranges::copy(variable, text_).out;
    *text_++ = '=';
    text_ = write(text_);
    *text_++ = '\0';
  }

  char* const* finish() {
    *last_ = nullptr;
    return first_;
  }

 private:
  char** first_;
  char** last_;
  char* text_;
};

}  // namespace

void remember_environment(const char* endpoint) {
  Dl_info library{};
  dladdr(&weft_variables, &library);
  const std::string_view path = keep(library.dli_fname, probe_path);
  weft_variables[0] = {wire::kEndpointVariable, "", keep(endpoint, endpoint_text)};
  weft_variables[1] = {wire::kCuptiVariable, "", keep(getenv(wire::kCuptiVariable), cupti_path)};
  std::ranges::copy(wire::loader_settings(wire::first(path, path.rfind('/') + 1)),
                    &weft_variables[2]);
}

// access() asks as the real user and without capabilities, much as the new program will.
bool probe_is_readable() { return access(probe_path.data(), R_OK) == 0; }

ChildEnvironment::ChildEnvironment(char* const* given) : given_(entries_of(given)) {}

bool ChildEnvironment::names_another_collector() const {
  const char* endpoint = value_in(given_, wire::kEndpointVariable);
  return endpoint != nullptr && std::strcmp(endpoint, endpoint_text.data()) != 0;
}

size_t ChildEnvironment::bytes_needed() const {
  size_t bytes = (given_.size() + kSettings + 1) * sizeof(char*);
  for (const Setting& setting : weft_variables) {
    const char* value = value_in(given_, setting.variable);
    bytes += std::strlen(setting.variable) + setting.folder.size() + setting.item.size() +
             sizeof "=:" + (value != nullptr ? std::strlen(value) : 0);
  }
  return bytes;
}

char* const* ChildEnvironment::with_weft(void* memory) const {
  Copy copy(given_, memory);
  bool has_changed = false;
  for (const Setting& setting : weft_variables) {
    const char* value = value_in(given_, setting.variable);
    if (!is_missing(setting, value)) continue;
    has_changed = true;
    copy.set(setting.variable, [&](char* out) {
      if (value != nullptr && *value != '\0') out = stpcpy(stpcpy(out, value), ":");
      return std::ranges::copy(setting.item, std::ranges::copy(setting.folder, out).out).out;
    });
  }
  return has_changed ? copy.finish() : given_.data();
}

char* const* ChildEnvironment::without_probe(void* memory) const {
  const char* preloads = value_in(given_, wire::kPreloadVariable);
  if (preloads == nullptr) return given_.data();
  Copy copy(given_, memory);
  copy.set(wire::kPreloadVariable,
           [&](char* out) { return wire::copy_without_probe(preloads, out); });
  return copy.finish();
}

void restore_own_environment() {
  const ChildEnvironment own(environ);
  if (own.names_another_collector()) return;
  char* const* restored = own.with_weft(alloca(own.bytes_needed()));
  if (restored == environ) return;
  for (const Setting& setting : weft_variables) {
    if (!is_missing(setting, getenv(setting.variable))) continue;
    setenv(setting.variable, value_in(entries_of(restored), setting.variable), 1);
  }
}

}  // namespace weft::probe
