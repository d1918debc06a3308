#include "collector/environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "wire/environment.hpp"
#include "wire/handshake.hpp"

namespace weft::collector {
namespace {

std::string_view value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

void set(Environment& environment, std::string_view variable, std::string_view value) {
  const std::string prefix = fmt::format("{}=", variable);
  std::erase_if(environment.settings,
                [&](const std::string& setting) { return setting.starts_with(prefix); });
  environment.settings.push_back(prefix + std::string(value));
}

// A nested run inherits the probe of the run around it, which may be from another build.
std::string preloads_of_the_user() {
  std::string preloads(value_of(wire::kPreloadVariable));
  preloads.resize(wire::copy_without_probe(value_of(wire::kPreloadVariable), preloads.data()) -
                  preloads.data());
  return preloads;
}

}  // namespace

std::filesystem::path plugin_path(std::string_view library) {
  static const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / WEFT_PLUGIN_DIR;
  std::filesystem::path path = folder / library;
  if (access(path.c_str(), R_OK) != 0) {
    throw Error("cannot read '{}': {}; copy Weft's bin and lib folders together", path.string(),
                errno_text());
  }
  return path;
}

Environment traced_environment(const std::string& endpoint) {
  Environment environment;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    environment.settings.emplace_back(*setting);
  }
  set(environment, wire::kEndpointVariable, endpoint);
  const std::string folder = plugin_path(wire::kProbeLibrary).remove_filename();
  if (folder.find(':') != std::string::npos) {
    throw Error("the dynamic linker can't load from '{}'; move Weft to a path with no colon",
                folder);
  }
  for (const wire::Setting& setting : wire::loader_settings(folder)) {
    if (setting.item.empty()) continue;
    std::string before = setting.variable == std::string_view(wire::kPreloadVariable)
                             ? preloads_of_the_user()
                             : std::string(value_of(setting.variable));
    if (!setting.is_list) {
      plugin_path(setting.item);  // Throws if it is missing.
      if (!before.empty() && !before.ends_with(setting.item)) {
        environment.displaced.emplace_back(setting.variable);
      }
      before.clear();
    }
    set(environment, setting.variable,
        fmt::format("{}{}{}{}", before, before.empty() ? "" : ":", setting.folder, setting.item));
  }
  return environment;
}

void leave_out_probe(Environment& environment) {
  set(environment, wire::kPreloadVariable, preloads_of_the_user());
}

}  // namespace weft::collector
