#include "trace/whole_file.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "trace/block_codec.hpp"
#include "trace/recording_files.hpp"

namespace weft::trace {

uint64_t write_whole_file(const std::filesystem::path& path, FileHeader header,
                          const Definitions& definitions, const History* history) {
  header.checksum = header_checksum(header);
  std::string bytes(bytes_of(header));
  BlockPacker packer;
  const auto add = [&](BlockKind kind, const auto& record) {
    std::string message;
    encode(record, message);
    for (uint32_t piece = 0; size_t{piece} * kMaxDecodedBytes < message.size(); ++piece) {
      const std::string_view block = packer.pack(
          {.kind = kind, .sequence = piece},
          {.bytes = message.substr(size_t{piece} * kMaxDecodedBytes, kMaxDecodedBytes)});
      bytes.append(block).append(block);  // Nothing else could make up for damage to it.
    }
  };
  add(BlockKind::kDefinitions, definitions);
  if (history != nullptr) add(BlockKind::kHistory, *history);

  const std::filesystem::path draft = draft_path(path);
  if (!write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes)) {
    const std::string cause = errno_text();
    unlink(draft.c_str());
    throw Error("cannot write '{}': {}", path.string(), cause);
  }
  publish(path);
  return bytes.size();
}

}  // namespace weft::trace
