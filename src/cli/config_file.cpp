#include "cli/config_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cctype>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "base/error.hpp"
#include "base/file.hpp"

namespace weft::cli {
namespace {

constexpr size_t kMaxBytes = 16 << 10;

std::string text_of(const toml::node& value, std::string_view key, const std::string& path) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::to_string(number->get());
  if (value.is_table()) {
    throw Error("{}:{}: options go at the top level; take out [{}]", path,
                value.source().begin.line, key);
  }
  throw Error("{}:{}: '{}' must be a string, a number, true or false", path,
              value.source().begin.line, key);
}

}  // namespace

std::vector<std::pair<std::string, std::vector<std::string>>> read_config_file(
    const std::filesystem::path& path) {
  std::string text(kMaxBytes + 1, '\0');
  const Fd file = open_file(path, O_RDONLY);
  if (!std::filesystem::is_regular_file(path)) throw Error("'{}' is not a file", path.string());
  text.resize(read_at(file.get(), 0, text.data(), text.size()));
  if (text.size() > kMaxBytes)
    throw Error("'{}' is over 16 KiB, too large for settings", path.string());

  try {
    std::vector<std::pair<std::string, std::vector<std::string>>> settings;
    for (const auto& [key, value] : toml::parse(text)) {
      std::string name(key.str());
      std::ranges::transform(name, name.begin(), [](unsigned char c) {
        return c == '_' ? '-' : static_cast<char>(std::tolower(c));
      });
      std::vector<std::string>& texts = settings.emplace_back(name, 0).second;
      if (const toml::array* list = value.as_array()) {
        for (const toml::node& item : *list)
          texts.push_back(text_of(item, key.str(), path.string()));
      } else {
        texts.push_back(text_of(value, key.str(), path.string()));
      }
    }
    return settings;
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: {}; any value but a number, true or false goes in quotes", path.string(),
                error.source().begin.line, error.description());
  }
}

}  // namespace weft::cli
