// What tools can look up. Entries are only ever added, so none of this takes a lock.
#pragma once

#include <weft/tool.h>

#include <span>
#include <string_view>

#include "probe/probe.hpp"

namespace weft::tools {

// Adds it if it is new. Null if there is no room for more.
const weft_tool_operation* find_operation(std::string_view category, std::string_view name);
const weft_tool_operation* operation(uint32_t number);

void add_device(uint32_t number, std::string_view name, std::string_view uuid,
                std::span<const probe::Constant> properties);
const weft_tool_device* device(uint32_t number);

}  // namespace weft::tools
