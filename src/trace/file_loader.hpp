#pragma once

#include <filesystem>
#include <string_view>

#include "trace/definitions.hpp"
#include "trace/trace.hpp"

namespace weft::trace {

// What lets files share the trace's names and devices.
struct SharedIds {
  Names wanted;
  HashMap<HashedText, NameId> names;
  HashMap<std::string, NameId, TextHash> symbols;
  std::map<std::string, DeviceId> devices;  // by UUID
};

// Adds a file's definitions and blocks to the trace, under the trace's own ids. Times are left on
// the host's clock. Returns the latest time that the definitions mention.
Nanos load_file(const std::filesystem::path& path, Trace& trace, SharedIds& shared);

}  // namespace weft::trace
