#include "cli/config_file.hpp"

#include <fcntl.h>
#include <iconv.h>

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
  throw Error("{}:{}: '{}' must be a string, a whole number, true or false", path,
              value.source().begin.line, key);
}

// PowerShell's ">" and Notepad's "Unicode" write UTF-16, which starts with a byte order mark.
std::string from_utf16(std::string text, const std::string& path) {
  std::string converted(2 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  size_t in_left = text.size();
  size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left > 0) throw Error("cannot read '{}' as UTF-16; save it as UTF-8", path);
  converted.resize(converted.size() - out_left);
  return converted;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> read_config_file(
    const std::filesystem::path& path) {
  std::string text(kMaxBytes + 1, '\0');
  const Fd file = open_file(path, O_RDONLY);
  if (!std::filesystem::is_regular_file(path)) throw Error("'{}' is not a file", path.string());
  text.resize(read_at(file.get(), 0, text.data(), text.size()));
  if (text.size() > kMaxBytes)
    throw Error("'{}' is over 16 KiB, too large for settings", path.string());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text, path);

  try {
    std::vector<std::pair<std::string, std::string>> settings;
    for (const auto& [key, value] : toml::parse(text)) {
      std::string name(key.str());
      std::ranges::transform(name, name.begin(), [](unsigned char c) {
        return c == '_' ? '-' : static_cast<char>(std::tolower(c));
      });
      settings.emplace_back(name, text_of(value, key.str(), path.string()));
    }
    return settings;
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
}

}  // namespace weft::cli
