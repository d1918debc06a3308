#include "tools/roster.hpp"

#include <algorithm>
#include <cstring>

#include "tools/parcel.hpp"
#include "tools/pool.hpp"

namespace weft::tools {
namespace {

constexpr size_t kDefaultWatermark = 1024;
constexpr size_t kDefaultBufferBytes = 8 << 20;
constexpr size_t kMaxBufferBytes = size_t{2} << 30;

bool matches(const char* pattern, std::string_view text) {
  if (pattern == nullptr) return true;
  const std::string_view wanted = pattern;
  return wanted.ends_with('*') ? text.starts_with(wanted.substr(0, wanted.size() - 1))
                               : text == wanted;
}

std::span<const weft_tool_selector> selectors_of(const weft_tool_options& options) {
  return {options.selectors, options.selector_count};
}

const weft_tool_selector* lasting_copy(std::span<const weft_tool_selector> selectors) {
  const auto bytes_for = [](const char* text) {
    return text != nullptr ? std::strlen(text) + 1 : 0;
  };
  size_t bytes = selectors.size_bytes();
  for (const auto& [category, name] : selectors) bytes += bytes_for(category) + bytes_for(name);
  auto* copies = static_cast<weft_tool_selector*>(allocate(bytes));
  if (copies == nullptr) return nullptr;
  TextWriter texts(copies + selectors.size());
  const auto add = [&](const char* text) { return text != nullptr ? texts.add(text) : nullptr; };
  std::ranges::transform(selectors, copies, [&](const weft_tool_selector& selector) {
    return weft_tool_selector{add(selector.category), add(selector.name)};
  });
  return copies;
}

}  // namespace

void Roster::add_tool(const char* path) { path_ = path; }

const char* Roster::add_context(const weft_tool_options& options, Context*& added) {
  if (context_count_ == kMaxContexts) return "all tools together can have 32 contexts";
  if (options.selectors == nullptr && options.selector_count > 0) {
    return "a context has a selector_count but no selectors";
  }
  if (options.buffer_bytes > kMaxBufferBytes) return "a context's buffer_bytes is over 2 GiB";
  const weft_tool_selector* selectors = lasting_copy(selectors_of(options));
  if (selectors == nullptr) return "there was no memory for a context";

  if (tool_count_ == 0 || tools_[tool_count_ - 1].path != path_) tools_[tool_count_++] = {path_};
  added = &contexts_[context_count_];
  *added = {context_count_++, tool_count_ - 1, options};
  weft_tool_options& own = added->options;
  own.selectors = selectors;
  if (own.buffer_bytes == 0) own.buffer_bytes = kDefaultBufferBytes;
  if (own.watermark == 0) own.watermark = kDefaultWatermark;
  own.watermark = std::min(own.watermark, (own.buffer_bytes / sizeof(Parcel)) + 1);

  const Audience bit = only(*added);
  tools_[added->tool].contexts |= bit;
  if (own.on_enter != nullptr || own.on_exit != nullptr) with_callbacks |= bit;
  if (own.on_records != nullptr) with_records |= bit;
  if (own.on_retire != nullptr) with_retire |= bit;
  if (own.on_window != nullptr) with_window |= bit;
  if (own.on_finish != nullptr) with_finish |= bit;
  return nullptr;
}

void Roster::dismiss_tool() {
  if (tool_count_ == 0 || tools_[tool_count_ - 1].path != path_) return;
  for (Audience* set : {&with_callbacks, &with_records, &with_retire, &with_window, &with_finish}) {
    *set &= ~tools_[tool_count_ - 1].contexts;
  }
}

void Roster::set_started(const Context& context, bool is_started) {
  is_started ? started_ |= only(context) : started_ &= ~only(context);
}

Audience Roster::selecting(Audience audience, std::string_view category, std::string_view name,
                           const weft_tool_operation* operation) const {
  const auto selects = [&](const weft_tool_selector& selector) {
    return matches(selector.category, category) &&
           (matches(selector.name, name) ||
            (operation != nullptr && matches(selector.name, operation->demangled)));
  };
  for_each(audience, [&](const Context& context) {
    const auto selectors = selectors_of(context.options);
    if (!selectors.empty() && std::ranges::none_of(selectors, selects)) audience &= ~only(context);
  });
  return audience;
}

}  // namespace weft::tools
