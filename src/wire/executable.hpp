// Tells from a program's file whether it will be able to load the probe. All of it is safe in a
// signal handler and in the child of a vfork.
#pragma once

#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <tuple>

#include "wire/text.hpp"

// The linker's name for the ELF header of the library or program that this is compiled into.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace weft::wire {

struct Obstacle {
  std::string_view reason;  // Follows the program's name in a sentence.
  bool upsets_loader;  // The program would print an error, or fail, if the probe were preloaded.
};
// Most static children are helpers such as ldconfig, and nothing is lost with them.
inline constexpr Obstacle kStatic{" is static, which matters only if it has ranges or device work",
                                  false};
inline constexpr Obstacle kPrivileged{" is setuid, setgid or has capabilities", false};
inline constexpr Obstacle kOtherMachine{" is 32-bit, or for another processor", true};
inline constexpr Obstacle kOtherLibc{" is built for musl", true};

inline bool is_runnable(const char* path, struct stat& file) {
  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

// The file that execvp would run, or an empty path.
inline const char* find_on_path(const char* command, ShortText& path) {
  if (std::strchr(command, '/') != nullptr) return command;
  const char* folders = getenv("PATH");
  for (folders = folders != nullptr ? folders : "/bin:/usr/bin";; ++folders) {
    const std::string_view folder(folders, std::strcspn(folders, ":"));
    struct stat file{};
    if (is_runnable(join(path, {folder, folder.empty() ? "" : "/", command}), file)) {
      return path.data();
    }
    folders += folder.size();
    if (*folders == '\0') return "";
  }
}

namespace executable {

template <class Value>
bool read_at(int fd, uint64_t offset, Value& value) {
  return pread(fd, &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
}

// In a user namespace the kernel shows an owner from outside as nobody, and ignores setuid for it.
inline bool has_foreign_owner(const struct stat& file) {
  constexpr uid_t kNobody = 65534;
  constexpr ino_t kFirstUserNamespace = 0xeffffffd;
  struct stat own{};
  return file.st_uid == kNobody && stat("/proc/self/ns/user", &own) == 0 &&
         own.st_ino != kFirstUserNamespace;
}

inline bool gains_privileges(const char* path, const struct stat& file) {
  const bool asks = ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
                    ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
                    (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0);
  struct statvfs mount{};
  return asks && !has_foreign_owner(file) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
         statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID) == 0;
}

inline bool has_library_name(int fd, uint64_t dynamic_section) {
  ElfW(Dyn) entry{};
  for (; read_at(fd, dynamic_section, entry) && entry.d_tag != DT_NULL;
       dynamic_section += sizeof entry) {
    if (entry.d_tag == DT_SONAME) return true;
  }
  return false;
}

inline const Obstacle* obstacle_in_elf(int fd) {
  ElfW(Ehdr) header{};
  if (!read_at(fd, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return nullptr;
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_machine != __ehdr_start.e_machine) {
    return &kOtherMachine;
  }
  ElfW(Phdr) segment{};
  for (size_t i = 0;
       i < header.e_phnum && read_at(fd, header.e_phoff + i * sizeof segment, segment); ++i) {
    if (segment.p_type == PT_INTERP) {
      std::array<char, 128> loader{};
      std::ignore =
          pread(fd, loader.data(), loader.size() - 1, static_cast<off_t>(segment.p_offset));
      return std::strstr(loader.data(), "ld-musl") != nullptr ? &kOtherLibc : nullptr;
    }
    // The dynamic linker names no interpreter either, and can be run as a program.
    if (segment.p_type == PT_DYNAMIC && has_library_name(fd, segment.p_offset)) return nullptr;
  }
  return &kStatic;
}

using FirstLine = std::array<char, 256>;

// Null if the file is no script.
inline const char* interpreter_of(int fd, FirstLine& line) {
  line = {};
  if (pread(fd, line.data(), line.size() - 1, 0) < 2 || line[0] != '#' || line[1] != '!') {
    return nullptr;
  }
  char* interpreter = &line[2] + std::strspn(&line[2], " \t");
  interpreter[std::strcspn(interpreter, " \t\n")] = '\0';
  return interpreter;
}

}  // namespace executable

// Null if there is none, or if the file can't be run at all.
inline const Obstacle* obstacle_in(const char* path) {
  constexpr int kMostScriptsInARow = 5;  // as in the kernel
  executable::FirstLine line;
  struct stat file{};
  for (int scripts = 0; scripts < kMostScriptsInARow && is_runnable(path, file); ++scripts) {
    const bool is_privileged = executable::gains_privileges(path, file);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const Obstacle* obstacle = executable::obstacle_in_elf(fd);
    path = executable::interpreter_of(fd, line);
    if (fd >= 0) close(fd);
    if (path == nullptr) return obstacle == nullptr && is_privileged ? &kPrivileged : obstacle;
  }
  return nullptr;
}

}  // namespace weft::wire
