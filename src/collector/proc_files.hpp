// What /proc says about a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weft::collector {

struct ProcessStatus {
  std::string name;
  bool has_exited = false;  // A zombie.
  uint32_t parent_pid = 0;
  uint64_t started = 0;  // Tells apart processes that had the same id.
};
std::optional<ProcessStatus> process_status(pid_t pid);

// The program and the script or module that it runs, such as "python train.py". Other arguments
// stay out of traces, since they often hold secrets.
std::string command_name(std::span<const std::string_view> arguments);
std::string command_name(pid_t pid);

// Closes the descriptors that an exec would pass on, standard error excepted, so that this process
// doesn't hold the program's pipes and locks open.
void drop_inherited_descriptors();
void point_at_dev_null(int fd);

}  // namespace weft::collector
