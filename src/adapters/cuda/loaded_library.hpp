#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstring>

namespace weft::cuda {

// The path of the first loaded library whose file name starts with `prefix`, or empty. dlsym can't
// tell, because Python loads its extensions, and all that they need, out of its sight.
inline std::array<char, PATH_MAX> loaded_library(const char* prefix) {
  struct Search {
    const char* prefix;
    std::array<char, PATH_MAX> path;
  } search{prefix, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* data) {
        auto& [wanted, path] = *static_cast<Search*>(data);
        const char* slash = std::strrchr(library->dlpi_name, '/');
        if (slash == nullptr || std::strncmp(slash + 1, wanted, std::strlen(wanted)) != 0) return 0;
        std::strncpy(path.data(), library->dlpi_name, path.size() - 1);
        return 1;
      },
      &search);
  return search.path;
}

// Some packages put a hash in the name, as in libcupti-1a2b3c4d.so.12.
inline std::array<char, PATH_MAX> loaded_cupti() {
  const auto plain = loaded_library("libcupti.so");
  return plain[0] != '\0' ? plain : loaded_library("libcupti-");
}

}  // namespace weft::cuda
