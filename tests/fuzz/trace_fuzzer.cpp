// Reads and exports files of any content. An input is a file's blocks before compression, each a
// header and a payload up to the next header, so mutations get past zstd and the checksums.
#include <cstring>

#include "harness.hpp"
#include "raw_blocks.hpp"
#include "trace/recording_files.hpp"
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

// It fits the sample's tracks.
std::string sample_history() {
  const trace::StoredDurations few{
      .count = 2, .total = 3, .min = 1, .max = 2, .first = 1, .values = {2}};
  const trace::StoredDurations many{.count = 3, .max = 99, .buckets = {5, 1, 70, 1}};
  const trace::History history{
      .horizon = 504,
      .events = 5,
      .names = {{.name = "outer", .durations = few}, {.name = "launch", .durations = many}},
      .lanes = {{.sequence = 1, .row = 1, .counted_to = 505, .open = {{1, 1}, {1, 0}}}},
      .open_launches = {{.thread = trace::ThreadId{}, .call = 1, .time = 502, .around = {{}}}},
      .launches = {.operations = 1, .stuck = {{.range = trace::LabelId{1}, .count = 1}}},
      .devices = {{.operations = 1, .first = 501, .last = 505, .busy = {1, 502, {0, 1, 1, 1}}}}};
  std::string block(trace::bytes_of(trace::BlockHeader{.kind = trace::BlockKind::kHistory}));
  encode(history, block);
  return block;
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
  return input + sample_history();
}

void try_input(std::string_view input) {
  static const TemporaryFolder folder;
  const std::filesystem::path stem = folder.path() / "0123456789abcdef";
  std::vector<RawBlock> blocks = blocks_in(input);
  write_blocks(trace::segment_path(stem, 0), blocks);
  std::erase_if(blocks, [](const RawBlock& block) {
    return block.header.kind != trace::BlockKind::kHistory;
  });
  write_blocks(trace::history_path(stem), blocks);
  read_in_every_way(trace::open_trace(folder.path()));
}

}  // namespace weft::test
