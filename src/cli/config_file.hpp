#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace weft::cli {

// The keys of a TOML file, spelt as long options are, with their values as text. Throws an Error
// that gives the place of any mistake.
std::vector<std::pair<std::string, std::vector<std::string>>> read_config_file(
    const std::filesystem::path& path);

}  // namespace weft::cli
