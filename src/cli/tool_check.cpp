#include "cli/tool_check.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "base/error.hpp"
#include "base/file.hpp"
#include "wire/tool_library.hpp"

namespace weft::cli {
namespace {

constexpr unsigned kPatienceSeconds = 10;

[[noreturn]] void try_to_open(const std::string& path, int verdict) {
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (standard != verdict) dup2(nowhere, standard);
  }
  alarm(kPatienceSeconds);
  if (const char* failure = wire::open_tool(path.c_str()).failure) {
    std::ignore = write_all(verdict, failure);
  }
  _exit(0);
}

}  // namespace

// In a child, since loading runs the library's constructors. One that dies there proves nothing: a
// tool that was built with a sanitizer loads only into a program that was too.
void check_tool(const std::string& path) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  const Fd from_child(ends[0]);
  const Fd to_parent(ends[1]);
  const pid_t child = fork();
  if (child < 0) return;
  if (child == 0) try_to_open(path, to_parent.get());
  waitpid(child, nullptr, 0);

  std::array<char, 4096> text{};
  const ssize_t size = read(from_child.get(), text.data(), text.size());
  if (size <= 0) return;
  std::string_view failure(text.data(), size);
  if (failure.starts_with(path + ": ")) failure.remove_prefix(path.size() + 2);
  throw Error("'{}' can't be used as a tool: {}", path, failure);
}

}  // namespace weft::cli
