#pragma once

#include <optional>

#include "trace/format.hpp"

namespace weft::trace {

// Walks a file from header to header, and finds its way again after damage.
class BlockScanner {
 public:
  BlockScanner(int fd, uint64_t file_bytes) : fd_(fd), file_bytes_(file_bytes) {}

  struct Found {
    uint64_t offset;
    BlockHeader header;
  };
  // Returns nothing at the end of the file, or at a block that the end cuts short.
  std::optional<Found> next();

  // Where each stretch began that was skipped as unreadable.
  [[nodiscard]] const std::vector<uint64_t>& damage() const { return damage_; }

 private:
  void skip_to_next_header();

  int fd_;
  uint64_t file_bytes_;
  uint64_t offset_ = sizeof(FileHeader);
  std::vector<uint64_t> damage_;
};

}  // namespace weft::trace
