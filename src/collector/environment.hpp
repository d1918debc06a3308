// The environment that a traced command starts with.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace weft::collector {

// Where one of Weft's libraries is, found from where the `weft` command itself is. Throws an Error
// if it is missing.
std::filesystem::path plugin_path(std::string_view library);

struct Environment {
  std::vector<std::string> settings;   // NAME=VALUE
  std::vector<std::string> displaced;  // Variables that named another tool.
};

// This process's environment with Weft's variables added.
Environment traced_environment(const std::string& endpoint);
// For a command that the probe would upset.
void leave_out_probe(Environment& environment);

}  // namespace weft::collector
