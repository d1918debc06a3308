#pragma once

#include <algorithm>

#include "formats/perfetto/proto_buffer.hpp"
#include "trace/model.hpp"

namespace weft::formats::perfetto {

// Writes one sequence of packets, each with its time as a step from the one before.
class PacketWriter {
 public:
  explicit PacketWriter(int fd) : fd_(fd) {}

  // Makes the reader forget all interned strings. Events that name no track then go on this one.
  void restart(Uuid default_track);

  // `fill(buffer)` adds the packet's content. Perfetto has no times below 0, so those become 0.
  template <class Fill>
  void write(trace::Nanos time, const Fill& fill) {
    time = std::max<trace::Nanos>(time, 0);
    if (time < now_) [[unlikely]] {
      rewind_clock();
    }
    add_packet([&] {
      out_.add_number(packet::kTimestamp, time - now_);
      fill(out_);
    });
    now_ = time;
    if (out_.size() >= kFlushBytes) flush();
  }

  // Throws an Error if the write fails.
  void flush();

 private:
  static constexpr size_t kFlushBytes = 256U << 10;

  template <class Fill>
  void add_packet(const Fill& fill) {
    out_.add_message(trace_file::kPacket, [&] {
      out_.add_number(packet::kSequenceId, 2);  // 1 belongs to Perfetto's tracing service.
      fill();
    });
  }
  void rewind_clock();

  int fd_;
  ProtoBuffer out_;
  trace::Nanos now_ = 0;
};

}  // namespace weft::formats::perfetto
