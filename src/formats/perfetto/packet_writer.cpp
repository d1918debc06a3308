#include "formats/perfetto/packet_writer.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

namespace weft::formats::perfetto {

void PacketWriter::restart(Uuid default_track) {
  add_packet([&] {
    out_.add_number(packet::kSequenceFlags, packet::kIncrementalStateCleared);
    out_.add_message(packet::kDefaults, [&] {
      out_.add_number(packet_defaults::kClockId, clock::kFirstOfSequence);
      out_.add_message(packet_defaults::kTrackEventDefaults, [&] {
        out_.add_number(track_event_defaults::kTrackUuid, static_cast<uint64_t>(default_track));
      });
    });
  });
  rewind_clock();
}

void PacketWriter::flush() {
  if (!write_all(fd_, out_.view())) throw Error("cannot write the export: {}", errno_text());
  out_.clear();
}

// Always to 0, because Perfetto refuses a snapshot that is earlier than the one before.
void PacketWriter::rewind_clock() {
  const auto add_clock = [&](uint64_t id, bool is_incremental) {
    out_.add_message(clock_snapshot::kClocks, [&] {
      out_.add_number(clock::kId, id);
      out_.add_number(clock::kTimestamp, 0);
      if (is_incremental) out_.add_number(clock::kIsIncremental, 1);
    });
  };
  add_packet([&] {
    out_.add_message(packet::kClockSnapshot, [&] {
      add_clock(clock::kBootTime, false);
      add_clock(clock::kFirstOfSequence, true);
    });
  });
  now_ = 0;
}

}  // namespace weft::formats::perfetto
