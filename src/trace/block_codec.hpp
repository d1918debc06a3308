// Compression and checksums: between a block's payload and the bytes in the file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "trace/columns.hpp"
#include "trace/format.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace weft::trace {

class BlockPacker {
 public:
  // Returns the whole block, with the header's sizes and checksums filled in. It is valid until
  // the next call.
  std::string_view pack(BlockHeader header, const Payload& payload);

 private:
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  std::string block_;
};

class BlockUnpacker {
 public:
  // Reads the block whose header is at `offset`. Returns false if it is damaged.
  bool unpack(int fd, uint64_t offset, const BlockHeader& header);
  // Only checks the block against its checksum.
  bool verify(int fd, uint64_t offset, const BlockHeader& header);

  [[nodiscard]] std::string_view payload() const { return payload_; }

 private:
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  std::string stored_;
  std::string payload_;
};

}  // namespace weft::trace
