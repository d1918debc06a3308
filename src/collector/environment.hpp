// The variables that make a program, and all that it starts, load the probe and the adapters.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace weft::collector {

inline constexpr const char* kProbeLibrary = "libweft-probe.so";

// A runtime that loads a tool by itself, from the path in a variable.
struct Injection {
  const char* runtime;
  const char* variable;
  const char* library;
};
inline constexpr std::array kInjections = {
    Injection{"NVTX", "NVTX_INJECTION64_PATH", kProbeLibrary},
    Injection{"CUDA", "CUDA_INJECTION64_PATH", "libweft-cuda.so"},
};

// Where one of Weft's libraries is, found from where the `weft` command itself is. Throws an Error
// if it is missing.
std::filesystem::path plugin_path(const char* library);

struct Environment {
  std::vector<std::string> settings;   // NAME=VALUE
  std::vector<std::string> displaced;  // Variables that named another tool.
};

// This process's environment with Weft's variables added.
Environment traced_environment(const std::string& endpoint);

// The batch system's name for the job, or empty.
std::string job_name();

}  // namespace weft::collector
