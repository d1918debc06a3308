// What a program has registered, by the number that it knows it by. Numbers that come back inside a
// payload are looked up here, and never trusted as addresses. No lock is taken.
#pragma once

#include <cstdint>
#include <string_view>

#include "probe/intern.hpp"

namespace weft::nvtx {

// `scope` keeps apart the numbers of different domains. Returns false without memory.
bool remember(const void* scope, uint64_t number, const void* thing);
// The latest, or null.
const void* recall(const void* scope, uint64_t number);

// Its address is the string's handle. Null without memory.
const probe::Interned* register_string(std::string_view text);
const probe::Interned* registered_string(uint64_t handle);

}  // namespace weft::nvtx
