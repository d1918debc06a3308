#pragma once

#include <string>

namespace weft::cli {

// Throws an Error that says why, if the traced program would be unable to load that as a tool.
void check_tool(const std::string& path);

}  // namespace weft::cli
