#include "collector/environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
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

// At the end of the list, so that what the user put there keeps its precedence.
void append(Environment& environment, const char* variable, std::string_view item) {
  const std::string_view before = value_of(variable);
  set(environment, variable, fmt::format("{}{}{}", before, before.empty() ? "" : ":", item));
}

void preload(Environment& environment, const std::filesystem::path& library) {
  if (library.native().find(':') != std::string::npos) {
    throw Error("the dynamic linker can't load '{}'; move Weft to a path with no colon",
                library.string());
  }
  // LD_PRELOAD splits at spaces too, and the search path does not.
  if (library.native().find(' ') == std::string::npos) {
    append(environment, "LD_PRELOAD", library.native());
  } else {
    append(environment, "LD_LIBRARY_PATH", library.parent_path().native());
    append(environment, "LD_PRELOAD", library.filename().native());
  }
}

}  // namespace

std::filesystem::path plugin_path(const char* library) {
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
  preload(environment, plugin_path(kProbeLibrary));
  // AddressSanitizer otherwise refuses to start after any preloaded library.
  append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  for (const Injection& injection : kInjections) {
    const std::string_view before = value_of(injection.variable);
    if (!before.empty() && !before.ends_with(injection.library)) {
      environment.displaced.emplace_back(injection.variable);
    }
    set(environment, injection.variable, plugin_path(injection.library).native());
  }
  return environment;
}

std::string job_name() {
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (!value_of(variable).empty()) return std::string(value_of(variable));
  }
  return "";
}

}  // namespace weft::collector
