#include "probe/proc_meters.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "probe/connection.hpp"

namespace weft::probe {
namespace {

using enum Reading;

// Takes the next number off the text. One that the text's end may have cut short is none.
bool take_number(std::string_view& text, uint64_t unit, uint64_t& value) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  value *= unit;
  return error == std::errc() && !text.empty();
}

bool find_number(std::string_view text, std::string_view field, uint64_t unit, uint64_t& value) {
  const size_t at = text.find(field);
  if (at == std::string_view::npos) return false;
  text.remove_prefix(at + field.size());
  return take_number(text, unit, value);
}

}  // namespace

std::string_view ProcMeters::File::read(const char* path, std::span<char> buffer, off_t offset,
                                        Lack& lack) {
  lack = Lack::kNoProcFile;
  ssize_t got = -1;
  if (const int fd = kept.get(); fd >= 0) {
    got = read_quietly(fd, std::as_writable_bytes(buffer), offset);
  } else {
    const Undisturbed undisturbed;
    const auto opened = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    if (opened < 0) {
      if (errno == EMFILE || errno == ENFILE) lack = Lack::kNoDescriptors;
      return {};
    }
    got = read_quietly(opened, std::as_writable_bytes(buffer), offset);
    if (!has_no_room) has_no_room = !kept.keep(opened, KeptFile::Kind::kProcFile);
    close_quietly(opened);
  }
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(got, 0))};
}

Lack ProcMeters::read_sizes(Sample& sample) {
  std::array<char, 64> buffer;
  Lack lack{};
  std::string_view text = memory_.read("/proc/thread-self/statm", buffer, 0, lack);
  const uint64_t page = getpagesize();
  const bool is_whole =
      take_number(text, page, sample[kVirtualMemory]) && take_number(text, page, sample[kRss]);
  return is_whole ? Lack::kNone : lack;
}

// The peak that getrusage gives is cheaper, but may be that of the program before the last exec.
Lack ProcMeters::read_sizes_and_peak(Sample& sample) {
  // A long list of groups can come first. The pieces overlap by more than the lines that matter.
  constexpr off_t kOverlap = 256;
  std::array<char, 1024> buffer;
  for (off_t offset = 0;; offset += std::ssize(buffer) - kOverlap) {
    Lack lack{};
    const std::string_view text = memory_.read("/proc/thread-self/status", buffer, offset, lack);
    if (find_number(text, "\nVmSize:", 1024, sample[kVirtualMemory]) &&
        find_number(text, "\nVmHWM:", 1024, sample[kPeakRss]) &&
        find_number(text, "\nVmRSS:", 1024, sample[kRss])) {
      return Lack::kNone;
    }
    if (text.size() < buffer.size()) return lack;
  }
}

Lack ProcMeters::read_traffic(Sample& sample) {
  std::array<char, 64> buffer;
  Lack lack{};
  std::string_view text;
  uint64_t own = 0;
  // Once more if a signal handler's range has read something meanwhile.
  do {
    own = bytes_read_by_probe();
    text = traffic_.read("/proc/thread-self/io", buffer, 0, lack);
  } while (bytes_read_by_probe() != own + text.size());
  const bool is_whole = find_number(text, "rchar:", 1, sample[kBytesRead]) &&
                        find_number(text, "wchar:", 1, sample[kBytesWritten]);
  sample[kBytesRead] -= own;
  return is_whole ? Lack::kNone : lack;
}

void ProcMeters::read(MetricSet metrics, Sample& sample) {
  if ((metrics & kMetricsOf<kRss, kVirtualMemory>) != 0) {
    const bool needs_peak = (metrics & kMetricsOf<kPeakRss>) != 0;
    sample.lack(kRss) = sample.lack(kPeakRss) = sample.lack(kVirtualMemory) =
        needs_peak ? read_sizes_and_peak(sample) : read_sizes(sample);
    // The arena's gigabyte of address space would dwarf most programs' own.
    if (const Connection* self = connection()) sample[kVirtualMemory] -= self->mapped_bytes;
  }
  if ((metrics & kMetricsOf<kBytesRead, kBytesWritten>) != 0) {
    sample.lack(kBytesRead) = sample.lack(kBytesWritten) = read_traffic(sample);
  }
}

void ProcMeters::close() {
  memory_.kept.close();
  traffic_.kept.close();
}

}  // namespace weft::probe
