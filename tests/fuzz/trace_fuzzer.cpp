// Reads and exports files of any content. An input is a file's blocks before compression, each a
// header and a payload up to the next header, so mutations get past zstd and the checksums.
#include <fcntl.h>

#include <cstring>

#include "formats/perfetto/export.hpp"
#include "raw_blocks.hpp"
#include "read_back.hpp"
#include "trace/lane_reader.hpp"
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

// A few bytes can stand for millions of equal rows, which are slow and show nothing new.
bool is_small(const trace::Trace& trace) {
  trace::BlockReader reader(trace, trace::WithAttributes::kYes);
  trace::Batch batch;
  for (const std::vector<trace::Block>& blocks : trace.blocks) {
    for (const trace::Block& block : blocks) {
      if (reader.read(block, batch) && batch.size() + batch.deepest > 2000) return false;
    }
  }
  return true;
}

void read_and_export(std::string_view input) {
  static const TemporaryFolder folder;
  static const Fd nowhere = open_file("/dev/null", O_WRONLY);
  write_blocks(folder.path() / "input.wft", blocks_in(input));
  const trace::Trace trace = trace::open_trace(folder.path());
  if (!is_small(trace)) return;
  read_intervals(trace);
  formats::export_perfetto(trace, nowhere.get());

  trace::BlockReader reader(trace, trace::WithAttributes::kNo);
  for (const trace::Track& track : trace.tracks) {
    if (track.kind != trace::TrackKind::kLane) continue;
    const size_t blocks = trace.blocks[track.id].size();
    trace::LaneReader second_half(reader, track.id, blocks / 2, blocks);
    for (trace::Batch batch; second_half.next(batch);) {
    }
  }
}

}  // namespace
}  // namespace weft::test

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Starts from a sample that the writer makes, so there is no stored corpus to go out of date.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned /*seed*/) {
  static const std::string sample = weft::test::sample_input();
  if (size < sizeof(weft::trace::BlockHeader)) {
    return sample.copy(reinterpret_cast<char*>(data), max_size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::test::read_and_export({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // extern "C"
