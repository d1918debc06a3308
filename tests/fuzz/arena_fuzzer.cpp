// A process that connects to a real collector and then writes anything to its arena. The collector
// must survive that, and write a trace that can be read.
#include <fcntl.h>
#include <sys/mman.h>

#include <charconv>

#include "arena_moves.hpp"
#include "base/error.hpp"
#include "collector/collector.hpp"
#include "harness.hpp"
#include "trace_builder.hpp"

namespace weft::test {
namespace {

wire::Endpoint endpoint_of(const collector::Collector& collector) {
  const std::string text = collector.endpoint();
  wire::Endpoint endpoint;
  std::from_chars(text.data(), &text[16], endpoint.name, 16);
  std::from_chars(&text[16], &text[32], endpoint.probe_secret, 16);
  return endpoint;
}

Fd ask_for_arena(collector::Collector& collector) {
  const wire::Endpoint endpoint = endpoint_of(collector);
  const sockaddr_un address = endpoint.address();
  const wire::Hello hello{
      .secret = endpoint.probe_secret, .version = wire::kVersion, .pid = 1, .chunks = kArenaChunks};
  const Fd line(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0));
  if (connect(line.get(), reinterpret_cast<const sockaddr*>(&address),
              wire::Endpoint::kAddressBytes) != 0 ||
      send(line.get(), &hello, sizeof hello, 0) < 0) {
    throw Error("cannot reach the collector: {}", errno_text());
  }
  wire::WelcomeMessage message;
  while (recvmsg(line.get(), message.header(), 0) < 0) collector.work();
  return Fd(message.attached());
}

// Returns the first byte, or 0 if there is none.
uint8_t take_byte(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  const char byte = bytes.front();
  bytes.remove_prefix(1);
  return byte;
}

class FakeProcess {
 public:
  explicit FakeProcess(collector::Collector& collector) : collector_(&collector) { connect(); }
  FakeProcess(const FakeProcess&) = delete;
  FakeProcess& operator=(const FakeProcess&) = delete;
  ~FakeProcess() { munmap(arena_, kArenaBytes); }

  void play(std::string_view data) {
    const auto move = static_cast<Move>(take_byte(data) % index_of(Move::kCount));
    const wire::ChunkIndex index = 1 + (take_byte(data) % (kArenaChunks - 1));
    wire::Chunk& chunk = static_cast<wire::Chunk*>(arena_)[index];
    switch (move) {
      case Move::kPublish:
        return publish(chunk, data);
      case Move::kOpen:
        chunk.link = header().new_streams.exchange(index);
        return;
      case Move::kLink:
        data.copy(reinterpret_cast<char*>(&chunk.next), sizeof chunk.next);
        return;
      case Move::kExec:
        return connect();
      case Move::kOverwriteChunk:
        return overwrite(&chunk, data);
      case Move::kOverwriteHeader:
        return overwrite(arena_, data);
      default:
        return collector_->flush();
    }
  }

 private:
  static constexpr size_t kArenaBytes = kArenaChunks * wire::kChunkBytes;

  wire::Header& header() { return *static_cast<wire::Header*>(arena_); }

  void connect() {
    const Fd arena = ask_for_arena(*collector_);
    arena_ = mmap(arena_, kArenaBytes, PROT_READ | PROT_WRITE,
                  MAP_SHARED | (arena_ != nullptr ? MAP_FIXED : 0), arena.get(), 0);
    if (arena_ == MAP_FAILED) throw Error("cannot map the arena: {}", errno_text());
    header().chunks_touched = kArenaChunks - 1;
  }

  static void publish(wire::Chunk& chunk, std::string_view data) {
    const size_t length = std::min<size_t>(chunk.length, wire::Chunk::kWords);
    const size_t bytes = data.copy(reinterpret_cast<char*>(chunk.words.data() + length),
                                   8 * (wire::Chunk::kWords - length));
    chunk.length = length + ((bytes + 7) / 8);
  }

  static void overwrite(void* start, std::string_view data) {
    const size_t offset = 4 * size_t{take_byte(data)};
    data.copy(static_cast<char*>(start) + offset, wire::kChunkBytes - offset);
  }

  collector::Collector* collector_;
  void* arena_ = nullptr;
};

void record(std::string_view moves, const std::filesystem::path& folder) {
  trace::Writer writer(folder, {});
  collector::Collector collector(writer, {});
  FakeProcess process(collector);
  for (size_t at = 0; (at = moves.find(kMoveMarker)) != std::string_view::npos;) {
    moves.remove_prefix(at + kMoveMarker.size());
    process.play(moves.substr(0, moves.find(kMoveMarker)));
  }
  collector.close();
}

// Wild times can spoil the process's own blocks of events, but all processes share the definitions.
bool has_whole_definitions(const trace::Trace& trace) {
  const trace::File& file = trace.files[trace::FileId{0}];
  const Fd fd = open_file(file.path, O_RDONLY);
  return trace.runs.begin()->closed &&
         std::ranges::all_of(trace.damage->places, [&](const auto& place) {
           trace::BlockHeader header;
           read_at(fd.get(), place.second, &header, sizeof header);
           return trace::is_intact(header) && header.kind != trace::BlockKind::kDefinitions;
         });
}

}  // namespace

void try_input(std::string_view input) {
  const TemporaryFolder folder;
  record(input, folder.path());
  const trace::Trace trace = trace::open_trace(folder.path());
  read_in_every_way(trace);
  if (!has_whole_definitions(trace)) throw Error("the collector wrote damaged definitions");
}

}  // namespace weft::test
