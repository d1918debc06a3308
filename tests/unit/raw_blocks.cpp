#include "raw_blocks.hpp"

#include <fcntl.h>

#include "trace/block_scanner.hpp"
#include "trace_builder.hpp"

namespace weft::test {

std::vector<RawBlock> read_blocks(const std::filesystem::path& file) {
  const Fd fd = open_file(file, O_RDONLY);
  trace::BlockScanner scanner(fd.get(), std::filesystem::file_size(file));
  trace::BlockUnpacker unpacker;
  std::vector<RawBlock> blocks;
  while (const auto found = scanner.next()) {
    if (!unpacker.unpack(fd.get(), found->offset, found->header)) continue;
    blocks.push_back({found->header, {.bytes = std::string(unpacker.payload())}, found->offset});
  }
  return blocks;
}

void write_blocks(const std::filesystem::path& file, const std::vector<RawBlock>& blocks,
                  trace::FileHeader header) {
  header.checksum = trace::header_checksum(header);
  std::string bytes(trace::bytes_of(header));
  trace::BlockPacker packer;
  for (const RawBlock& block : blocks) bytes += packer.pack(block.header, block.payload);
  write_file(file, bytes);
}

std::filesystem::path write_sample(const std::filesystem::path& folder) {
  TraceBuilder builder(folder, {.host = "host", .start = 500, .start_unix_ns = 1});
  builder.writer().put(trace::Anchor{.ticks = 1000, .time = 1500, .error = 2});
  builder.writer().put(trace::Problem{.kind = "sample", .count = 1});
  const auto thread = builder.main_thread();
  const auto device = builder.add(trace::Device{.uuid = "uuid", .properties = {{.name = "a"}}});
  const auto call = builder.call("launch");
  const auto kernel = builder.kernel("_Z1fv", kSymbol);
  const auto note = builder.label({.role = Role::kMark,
                                   .keys = {builder.key("text", ValueType::kText)},
                                   .constants = {{.name = "b", .number = 1}}},
                                  "note");
  TestLane& lane = builder.lane(thread);
  TestLane& deep = builder.lane(thread, "deep");
  TestSpans& queue = builder.queue(thread.process, device, 7);
  TestSpans& spans = builder.spans(thread);

  lane.begin("outer", 1).add(call, 2, {{1}}).end(3).begin("inner", 4).end_block();
  lane.add(note, 5, {{2}, "hi"}).end(6).add(call, 7, {{2}}).end_block();
  lane.abandon(8).range("inner", 9, 10).end(11).end_block();
  for (int depth = 0; depth < 66; ++depth) deep.begin("outer", 1);
  deep.end_block().end(2).end_block().end(3).begin("inner", 4).end_block().end(5).end_block();
  queue.add(kernel, 9, 12, {{2}}).add(kernel, 8, 10, {{2}}).end_block();
  queue.add(kernel, 4, 5, {{1}}).end_block();
  spans.span("request", 2, 6).add(note, 3, 3, {{1}, "x"}).end_block().list_open({{"open", 4}}, 12);
  builder.writer().put(trace::Outcome{.time = 520});
  return builder.finish(20).files[trace::FileId{}].path;
}

}  // namespace weft::test
