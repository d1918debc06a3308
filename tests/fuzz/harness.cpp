#include "harness.hpp"

#include <fcntl.h>

#include "analysis/summary.hpp"
#include "formats/perfetto/export.hpp"
#include "read_back.hpp"
#include "trace/lane_reader.hpp"

namespace weft::test {
namespace {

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

}  // namespace

void read_in_every_way(const trace::Trace& trace) {
  static const Fd nowhere = open_file("/dev/null", O_WRONLY);
  if (!is_small(trace)) return;
  read_intervals(trace);
  const analysis::Summary summary(trace, 10, 1);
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

}  // namespace weft::test

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned /*seed*/) {
  constexpr size_t kTooShortToMatter = 32;
  static const std::string sample = weft::test::sample_input();
  if (size < kTooShortToMatter) return sample.copy(reinterpret_cast<char*>(data), max_size);
  return LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::test::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // extern "C"
