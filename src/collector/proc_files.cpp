#include "collector/proc_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "base/file.hpp"
#include "base/text.hpp"

namespace weft::collector {
namespace {

constexpr std::array<std::string_view, 8> kScriptEndings = {".py", ".sh", ".jl", ".js",
                                                            ".pl", ".rb", ".R",  ".lua"};

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string proc_file(pid_t pid, std::string_view name) {
  return read_small_file(fmt::format("/proc/{}/{}", pid, name));
}

}  // namespace

std::optional<ProcessStatus> process_status(pid_t pid) {
  const std::string stat = proc_file(pid, "stat");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(") ");  // The name itself may hold one.
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(stat).substr(close + 2), ' ');  // from the third on
  if (fields.size() < 20) return std::nullopt;
  // A main thread that has left by pthread_exit shows as a zombie while the others run on.
  return ProcessStatus{.name = stat.substr(open + 1, close - open - 1),
                       .has_exited = fields[0] == "Z" && fields[17] == "1",
                       .parent_pid = parse<uint32_t>(fields[1]).value_or(0),
                       .started = parse<uint64_t>(fields[19]).value_or(0)};
}

std::string command_name(std::span<const std::string_view> arguments) {
  if (arguments.empty()) return "";
  // A program that sets its own title puts all of it in the first argument.
  const std::string_view program = base_name(arguments[0].substr(0, arguments[0].find(" -")));
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (argument == "-m" && program.starts_with("python") && i + 1 < arguments.size()) {
      return fmt::format("{} -m {}", program, arguments[i + 1]);
    }
    if (program.starts_with("python") && (argument == "-W" || argument == "-X")) ++i;
    if (argument.starts_with('-') && argument != "-c") continue;
    const std::string_view script = base_name(argument);
    const auto ends = [&](std::string_view ending) { return script.ends_with(ending); };
    if (std::ranges::any_of(kScriptEndings, ends) && argument.find('=') == std::string_view::npos) {
      return fmt::format("{} {}", program, script);
    }
    break;
  }
  return std::string(program);
}

std::string command_name(pid_t pid) { return command_name(split(proc_file(pid, "cmdline"), '\0')); }

void point_at_dev_null(int fd) {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null < 0 || null == fd) return;
  dup2(null, fd);
  close(null);
}

void drop_inherited_descriptors() {
  point_at_dev_null(STDIN_FILENO);
  point_at_dev_null(STDOUT_FILENO);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int fd = parse<int>(entry.path().filename().native()).value_or(-1);
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) close(fd);
  }
}

}  // namespace weft::collector
