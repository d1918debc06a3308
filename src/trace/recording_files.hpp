// The files of one recording: STEM.0.wft, STEM.1.wft and so on, STEM.history.wft if it deletes its
// oldest segments, and STEM.end.wft if it is a snapshot.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace weft::trace {

std::filesystem::path segment_path(const std::filesystem::path& stem, uint32_t segment);
std::filesystem::path history_path(const std::filesystem::path& stem);
std::filesystem::path ending_path(const std::filesystem::path& stem);
// Where a file is made until it is fit to be read. Readers pass over it.
std::filesystem::path draft_path(const std::filesystem::path& path);
// Gives a draft its name, in place of any file that had it. Throws an Error if it can't.
void publish(const std::filesystem::path& path);

// What the name of a file says. One that Weft did not name is a recording by itself.
struct FileName {
  std::filesystem::path stem;
  std::optional<uint32_t> segment;
};
std::optional<FileName> parse_file_name(const std::filesystem::path& path);

// It can be read to its end even if it is deleted meanwhile.
struct OpenFile {
  std::filesystem::path path;
  Fd fd;
  uint32_t segment = 0;  // Of a history: the first segment that it doesn't stand for.

  [[nodiscard]] uint64_t bytes() const;
};
// Throws an Error if it can't be read.
OpenFile open_trace_file(const std::filesystem::path& path);

struct RecordingFiles {
  std::optional<OpenFile> history;
  std::vector<OpenFile> segments;  // In order.
  std::optional<OpenFile> ending;
};

// Opens files that fit together, though segments may be deleted at any moment. It follows their
// numbers, so those beyond a missing one are found only if they are `listed`, in order.
RecordingFiles open_recording(const std::filesystem::path& stem, std::span<const uint32_t> listed);
// For whoever writes the recording, and knows that it has got as far as this segment.
RecordingFiles open_own_recording(const std::filesystem::path& stem, uint32_t segment);

}  // namespace weft::trace
