// A trace's file as its blocks before compression, for tests that change what the writer wrote.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "trace/block_codec.hpp"

namespace weft::test {

struct RawBlock {
  trace::BlockHeader header;
  trace::Payload payload;
  uint64_t offset = 0;  // Where it was read from.
};

std::vector<RawBlock> read_blocks(const std::filesystem::path& file);

// Writes a file whose sizes and checksums are all right, whatever the blocks hold.
void write_blocks(const std::filesystem::path& file, const std::vector<RawBlock>& blocks,
                  trace::FileHeader header = {});

// Writes a file of a few kilobytes with something of everything in it, and returns its path.
std::filesystem::path write_sample(const std::filesystem::path& folder);

}  // namespace weft::test
