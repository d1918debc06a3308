#include "collector/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace weft::collector {
namespace {

constexpr size_t kBytesAtOnce = 4U << 20;

}  // namespace

Spool::Spool(std::filesystem::path local_file, const std::filesystem::path& folder)
    : local_path_(std::move(local_file)),
      local_(open_file(local_path_, O_RDONLY)),
      copy_(folder / local_path_.filename()) {}

void Spool::keep_up() {
  read_more();
  copy_.start_writing();
}

void Spool::catch_up() {
  do {
    copy_.finish_writing();
  } while (read_more());
}

std::string Spool::finish() {
  catch_up();
  if (copy_.failure().empty()) unlink(local_path_.c_str());
  return copy_.failure();
}

// Returns whether it read anything.
bool Spool::read_more() {
  const uint64_t before = read_;
  std::array<char, 64 << 10> bytes;  // NOLINT: filled as used
  while (copy_.failure().empty() && copy_.backlog() < kBytesAtOnce) {
    const size_t got = read_at(local_.get(), read_, bytes.data(), bytes.size());
    if (got == 0) break;
    copy_.append({bytes.data(), got});
    read_ += got;
  }
  return read_ > before;
}

}  // namespace weft::collector
