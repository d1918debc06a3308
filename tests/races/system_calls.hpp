#pragma once

#include "wire/arena.hpp"

namespace weft::test {

// The one arena of this process. Null until the probe has connected.
const wire::Header* shared_arena();

}  // namespace weft::test
