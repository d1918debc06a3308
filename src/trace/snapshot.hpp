#pragma once

#include <filesystem>
#include <string>

#include "trace/recording_files.hpp"

namespace weft::trace {

// Makes a complete trace in the new folder `folder` of what a recording's files hold, which may be
// growing. Its name appears only when it is whole. Throws an Error if it can't be written.
void save_snapshot(const RecordingFiles& files, const std::filesystem::path& folder,
                   const std::string& reason, int64_t host_time);

}  // namespace weft::trace
