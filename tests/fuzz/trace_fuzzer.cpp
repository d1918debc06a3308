// Reads and exports files of any content. An input is a file's blocks before compression, each a
// header and a payload up to the next header, so mutations get past zstd and the checksums.
#include <cstring>

#include "harness.hpp"
#include "raw_blocks.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

std::vector<RawBlock> blocks_in(std::string_view input) {
  std::vector<RawBlock> blocks;
  while (input.size() >= sizeof(trace::BlockHeader)) {
    RawBlock& block = blocks.emplace_back();
    std::memcpy(&block.header, input.data(), sizeof block.header);
    input.remove_prefix(sizeof block.header);
    block.payload.bytes = input.substr(0, input.find(trace::bytes_of(trace::BlockHeader::kMagic)));
    input.remove_prefix(block.payload.bytes.size());
  }
  return blocks;
}

}  // namespace

std::string sample_input() {
  const TemporaryFolder folder;
  std::string input;
  std::string last_payload;
  for (const RawBlock& block : read_blocks(write_sample(folder.path()))) {
    // Spare copies of definitions are never decoded, so mutations there would be wasted.
    if (std::exchange(last_payload, block.payload.bytes) == block.payload.bytes) continue;
    input.append(trace::bytes_of(block.header)).append(block.payload.bytes);
  }
  return input;
}

void try_input(std::string_view input) {
  static const TemporaryFolder folder;
  write_blocks(folder.path() / "input.wft", blocks_in(input));
  read_in_every_way(trace::open_trace(folder.path()));
}

}  // namespace weft::test
