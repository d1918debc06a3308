// The variables that make a program load the probe and the adapters. The collector sets them, and
// the probe puts them back where a program has taken them away from its children.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "wire/text.hpp"

namespace weft::wire {

inline constexpr const char* kProbeLibrary = "libweft-probe.so";
inline constexpr const char* kPreloadVariable = "LD_PRELOAD";
inline constexpr const char* kCuptiVariable = "WEFT_CUPTI";

// A runtime that loads a tool by itself, from the path in a variable.
struct Injection {
  const char* runtime;
  const char* variable;
  const char* library;
  bool is_list = false;
};
inline constexpr std::array kInjections = {
    Injection{"NVTX", "NVTX_INJECTION64_PATH", kProbeLibrary},
    Injection{"CUDA", "CUDA_INJECTION64_PATH", "libweft-cuda.so"},
    Injection{"OpenCL", "OPENCL_LAYERS", "libweft-opencl.so", true},
};

// Its value is `folder` followed by `item`. With an empty item there is nothing to set.
struct Setting {
  const char* variable = "";
  std::string_view folder;
  std::string_view item;
  // The value goes at the end of the list, so that what the user put there keeps its precedence.
  bool is_list = false;
};

using LoaderSettings = std::array<Setting, 3 + kInjections.size()>;

// `folder` holds Weft's libraries, and ends with a slash.
inline LoaderSettings loader_settings(std::string_view folder) {
  // LD_PRELOAD splits at spaces too, and the search path does not.
  const bool needs_search = folder.find(' ') != std::string_view::npos;
  LoaderSettings settings = {{
      {kPreloadVariable, needs_search ? "" : folder, kProbeLibrary, true},
      {"LD_LIBRARY_PATH", "", needs_search ? folder : "", true},
      // AddressSanitizer otherwise refuses to start after any preloaded library.
      {"ASAN_OPTIONS", "", "verify_asan_link_order=0", true},
  }};
  std::ranges::transform(
      kInjections, settings.end() - kInjections.size(), [&](const Injection& injection) {
        return Setting{injection.variable, folder, injection.library, injection.is_list};
      });
  return settings;
}

// Copies a value of LD_PRELOAD without any build's probe, and returns the end of the copy.
inline char* copy_without_probe(std::string_view preloads, char* out) {
  char* const start = out;
  while (!preloads.empty()) {
    const std::string_view library = first(preloads, preloads.find_first_of(": "));
    preloads.remove_prefix(std::min(library.size() + 1, preloads.size()));
    if (library.empty() || library.ends_with(kProbeLibrary)) continue;
    if (out != start) *out++ = ':';
    out = std::ranges::copy(library, out).out;
  }
  return out;
}

}  // namespace weft::wire
