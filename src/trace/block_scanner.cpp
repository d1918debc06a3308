#include "trace/block_scanner.hpp"

#include <cstring>
#include <string>

#include "base/file.hpp"

namespace weft::trace {

std::optional<BlockScanner::Found> BlockScanner::next() {
  Found found{};
  while (offset_ + sizeof found.header <= file_bytes_ &&
         read_at(fd_, offset_, &found.header, sizeof found.header) == sizeof found.header) {
    if (is_intact(found.header)) {
      found.offset = offset_;
      offset_ += sizeof found.header + found.header.stored_bytes;
      if (offset_ > file_bytes_) break;
      return found;
    }
    damage_.push_back(offset_);
    skip_to_next_header();
  }
  return std::nullopt;
}

void BlockScanner::skip_to_next_header() {
  const std::string_view magic = bytes_of(BlockHeader::kMagic);
  std::string window(size_t{64} << 10, '\0');
  for (++offset_;;) {
    const std::string_view bytes(window.data(),
                                 read_at(fd_, offset_, window.data(), window.size()));
    if (bytes.size() < sizeof(BlockHeader)) break;
    const size_t last_start = bytes.size() - sizeof(BlockHeader);
    for (size_t at = bytes.find(magic); at <= last_start; at = bytes.find(magic, at + 1)) {
      BlockHeader header;
      std::memcpy(&header, bytes.data() + at, sizeof header);
      if (is_intact(header)) {
        offset_ += at;
        return;
      }
    }
    offset_ += last_start + 1;
  }
  offset_ = file_bytes_;
}

}  // namespace weft::trace
