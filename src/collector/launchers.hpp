#pragma once

#include <optional>
#include <span>
#include <string>

namespace weft::collector {

// For a command that has a daemon or another host run the real program, out of Weft's reach.
struct RemoteLaunch {
  std::string launcher;
  std::string command_that_works;  // The same, with Weft inside it.
};
std::optional<RemoteLaunch> remote_launch(std::span<const std::string> command,
                                          std::string_view weft_options);

}  // namespace weft::collector
