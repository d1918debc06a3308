// What the tools have asked for. It is complete before the first event, and outlasts a fork.
#pragma once

#include <weft/tool.h>

#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <string_view>

struct weft_tool_context {
  uint32_t index;
  uint32_t tool;
  weft_tool_options options;  // With the defaults filled in.
};

namespace weft::tools {

using Context = weft_tool_context;

inline constexpr uint32_t kMaxContexts = 32;
// A set of contexts, with a bit for each index.
using Audience = uint32_t;

inline Audience only(const Context& context) { return Audience{1} << context.index; }

class Roster {
 public:
  // Contexts belong to the tool that was added last. The path must last.
  void add_tool(const char* path);
  // Returns why not, or null.
  const char* add_context(const weft_tool_options& options, Context*& added);
  // Its contexts stay, in case it holds on to them, but do nothing.
  void dismiss_tool();

  void set_started(const Context& context, bool is_started);
  [[nodiscard]] Audience started() const { return started_.load(std::memory_order_relaxed); }

  // Those of the audience that select an event. `operation` may be null.
  [[nodiscard]] Audience selecting(Audience audience, std::string_view category,
                                   std::string_view name,
                                   const weft_tool_operation* operation) const;

  void for_each(Audience audience, const auto& visit) const {
    for (; audience != 0; audience &= audience - 1) visit(contexts_[std::countr_zero(audience)]);
  }

  struct Tool {
    const char* path;
    Audience contexts;
  };
  // Those that have contexts.
  [[nodiscard]] std::span<const Tool> tools() const { return {tools_.data(), tool_count_}; }
  [[nodiscard]] uint32_t context_count() const { return context_count_; }

  // Which contexts have these callbacks.
  Audience with_callbacks = 0;  // on_enter or on_exit
  Audience with_records = 0;
  Audience with_retire = 0;
  Audience with_window = 0;
  Audience with_finish = 0;

 private:
  std::array<Context, kMaxContexts> contexts_{};
  std::array<Tool, kMaxContexts> tools_{};
  uint32_t context_count_ = 0;
  uint32_t tool_count_ = 0;
  const char* path_ = nullptr;
  std::atomic<Audience> started_ = 0;
};

}  // namespace weft::tools
