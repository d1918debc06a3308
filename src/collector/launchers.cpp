#include "collector/launchers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"

namespace weft::collector {
namespace {

// Just enough of a launcher's syntax to find where its own words end and the command begins.
struct Launcher {
  std::string_view programs;    // separated by spaces, as the lists below are
  std::string_view subcommand;  // or empty
  int operands;                 // before the command: an image, a container or a host
  std::string_view letters_with_values;
  std::string_view long_flags;  // Other long options take a value.
};

constexpr std::string_view kContainerFlags =
    "--rm --interactive --tty --detach --privileged --init --read-only --publish-all --quiet "
    "--no-healthcheck --oom-kill-disable --sig-proxy --replace";
constexpr std::array<Launcher, 4> kLaunchers = {{
    {"docker podman nerdctl", "run", 1, "acehlmpuvw", kContainerFlags},
    {"docker podman nerdctl", "exec", 1, "euw", kContainerFlags},
    {"ssh", "", 1, "BbcDEeFIiJLlmOoPpQRSWw", ""},
    {"srun", "", 0, "ABbCcDdeFGiJLMmNnopqrSTtWwx",
     "--label --unbuffered --pty --exclusive --exact --overlap --overcommit --oversubscribe "
     "--quiet "
     "--verbose --kill-on-bad-exit --no-kill --contiguous --immediate --preserve-env --spread-job "
     "--multi-prog --hold --container-mount-home --no-container-mount-home --container-writable"},
}};

bool lists(std::string_view list, std::string_view word) {
  const auto words = split(list, ' ');
  return std::ranges::find(words, word) != words.end();
}

bool takes_next_word(const Launcher& launcher, std::string_view option) {
  if (option.starts_with("--")) {
    return option != "--" && option.find('=') == std::string_view::npos &&
           !lists(launcher.long_flags, option);
  }
  return option.find_first_of(launcher.letters_with_values) == option.size() - 1;
}

size_t start_of_command(const Launcher& launcher, std::span<const std::string> words, size_t at) {
  for (int operands = launcher.operands; at < words.size(); ++at) {
    if (!words[at].starts_with('-')) {
      if (operands-- == 0) break;
    } else if (takes_next_word(launcher, words[at])) {
      ++at;
    }
  }
  return std::min(at, words.size());
}

std::string quoted(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += shell_word(word) + " ";
  return line;
}

std::string rewrite(const Launcher& launcher, std::span<const std::string> words,
                    std::string_view weft_options) {
  const size_t options = launcher.subcommand.empty() ? 1 : 2;
  const size_t command = start_of_command(launcher, words, options);
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  const std::string tree = self.parent_path().parent_path().native();

  std::string before;
  std::string mounts;
  std::string weft = shell_word(self.native()) + " run";
  if (launcher.subcommand == "run") {
    mounts = fmt::format("-v {} -v \"$PWD\":/traces ", shell_word(tree + ":/opt/weft:ro"));
    weft = "/opt/weft/bin/weft run -o /traces/run.weft";
  } else if (launcher.subcommand == "exec") {
    before = fmt::format("{} cp {} {}:/opt/weft && ", shell_word(words[0]), shell_word(tree + "/."),
                         shell_word(words[command - 1]));
    weft = "/opt/weft/bin/weft run";
  } else if (launcher.operands == 0) {
    weft += " -o job.weft";
  }
  weft += weft_options;
  std::string line =
      fmt::format("{}{}{}{}{} -- {}", before, quoted(words.first(options)), mounts,
                  quoted(words.subspan(options, command - options)), weft,
                  command < words.size() ? quoted(words.subspan(command)) : "COMMAND ");
  line.pop_back();
  return line;
}

}  // namespace

std::optional<RemoteLaunch> remote_launch(std::span<const std::string> command,
                                          std::string_view weft_options) {
  const std::string program = std::filesystem::path(command[0]).filename();
  for (const Launcher& launcher : kLaunchers) {
    if (command.size() < 2 || !lists(launcher.programs, program)) continue;
    if (launcher.subcommand.empty())
      return RemoteLaunch{program, rewrite(launcher, command, weft_options)};
    if (command[1] == launcher.subcommand) {
      return RemoteLaunch{program + " " + command[1], rewrite(launcher, command, weft_options)};
    }
  }
  return std::nullopt;
}

}  // namespace weft::collector
