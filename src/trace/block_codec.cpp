#include "trace/block_codec.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"

namespace weft::trace {
namespace {

// A plane this long earns back the cost of an entropy table of its own.
constexpr size_t kOwnTableBytes = 384;

// A lane's block is this large only if events come fast, and then speed is what counts.
constexpr size_t kHurryBytes = 32 << 10;

// The noise of timestamps has only short repeats, which cost time to find and to decode, and save
// nothing over an entropy code. In a hurry, zstd is told to look for repeats only here and there.
void choose_effort(ZSTD_CCtx* zstd, bool hurry) {
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, hurry ? -200 : 1);
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
}

}  // namespace

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string_view BlockPacker::pack(BlockHeader header, const Payload& payload) {
  if (!zstd_) zstd_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!zstd_) throw std::bad_alloc();
  const size_t size = payload.bytes.size();
  choose_effort(zstd_.get(), header.kind == BlockKind::kLane && size >= kHurryBytes);
  const size_t bound = sizeof header + ZSTD_compressBound(size) + (16 * payload.plane_ends.size());
  if (block_.size() < bound) block_.resize(bound);

  ZSTD_CCtx_setPledgedSrcSize(zstd_.get(), size);
  ZSTD_outBuffer out{block_.data(), block_.size(), sizeof header};
  ZSTD_inBuffer in{payload.bytes.data(), 0, 0};
  const auto compress_to = [&](size_t end, ZSTD_EndDirective directive) {
    in.size = end;
    const size_t left = ZSTD_compressStream2(zstd_.get(), &out, &in, directive);
    if (left != 0) throw Error("cannot compress a block: {}", ZSTD_getErrorName(left));
  };
  for (const size_t end : payload.plane_ends) {
    if (end - in.pos >= kOwnTableBytes && end < size) compress_to(end, ZSTD_e_flush);
  }
  compress_to(size, ZSTD_e_end);

  header.decoded_bytes = size;
  header.stored_bytes = out.pos - sizeof header;
  header.payload_checksum = checksum({block_.data() + sizeof header, header.stored_bytes});
  header.checksum = header_checksum(header);
  std::memcpy(block_.data(), &header, sizeof header);
  return {block_.data(), out.pos};
}

bool BlockUnpacker::verify(int fd, uint64_t offset, const BlockHeader& header) {
  if (header.decoded_bytes > kMaxDecodedBytes || header.stored_bytes > 2 * kMaxDecodedBytes) {
    return false;
  }
  stored_.resize(header.stored_bytes);
  return read_at(fd, offset + sizeof header, stored_.data(), stored_.size()) == stored_.size() &&
         checksum(stored_) == header.payload_checksum;
}

bool BlockUnpacker::unpack(int fd, uint64_t offset, const BlockHeader& header) {
  if (!verify(fd, offset, header)) return false;
  if (!zstd_) zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!zstd_) throw std::bad_alloc();
  payload_.resize(header.decoded_bytes);
  return ZSTD_decompressDCtx(zstd_.get(), payload_.data(), payload_.size(), stored_.data(),
                             stored_.size()) == payload_.size();
}

}  // namespace weft::trace
