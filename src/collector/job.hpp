// What batch systems and launchers say about a process in its environment. These variables, and no
// others, are read for the trace.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace weft::collector {

std::optional<uint32_t> rank_of(pid_t pid);

// The batch system's name for the job, or empty.
std::string job_name();

// What the names of trace files start with, so that the ranks of a job know each other's from those
// of another run without opening any. Both are empty outside a parallel job.
struct FilePrefixes {
  std::string of_job;
  std::string of_rank;  // That of the job, and more.
};
FilePrefixes file_prefixes();

}  // namespace weft::collector
