#pragma once

#include <string_view>

#include "trace/definitions.hpp"
#include "trace/recording_files.hpp"
#include "trace/trace.hpp"

namespace weft::trace {

// What lets recordings share the trace's names and devices.
struct SharedIds {
  Names wanted;
  HashMap<HashedText, NameId> names;
  HashMap<std::string, NameId, TextHash> symbols;
  std::map<std::string, DeviceId> devices;  // by UUID
};

// Adds a recording's definitions and blocks to the trace, under the trace's own ids. Times are left
// on the host's clock. Returns the latest time that the definitions mention.
Nanos load_recording(RecordingFiles files, Trace& trace, SharedIds& shared);

}  // namespace weft::trace
