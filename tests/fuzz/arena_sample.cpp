// The moves of a well-behaved process that uses every kind of record.
#include <bit>
#include <vector>

#include "arena_moves.hpp"
#include "base/vocabulary.hpp"
#include "harness.hpp"
#include "wire/arena.hpp"
#include "wire/records.hpp"

namespace weft::test {
namespace {

using namespace std::string_view_literals;
using wire::Op;

class Sample {
 public:
  std::string bytes;

  void move(Move move, wire::ChunkIndex chunk = 1) {
    chunk_ = chunk;
    bytes.append(kMoveMarker).append({static_cast<char>(move), static_cast<char>(chunk - 1)});
  }

  void open(wire::ChunkIndex chunk, uint64_t thread, std::string_view lane) {
    move(Move::kOpen, chunk);
    record(Op::kOpen, 0, {thread, thread}, lane);
  }

  void link(wire::ChunkIndex next) {
    move(Move::kLink, chunk_);
    word(next);
    chunk_ = next;
  }

  // Each record is a move, so that a change of its length leaves the others aligned.
  void record(Op op, uint16_t slot = 0, const std::vector<uint64_t>& values = {},
              std::string_view text = {}) {
    move(Move::kPublish, chunk_);
    word(wire::first_word(op, time_ += 100));
    if (op == Op::kEnd) return;
    word(std::bit_cast<uint64_t>(wire::Shape{slot, static_cast<uint16_t>(values.size()),
                                             static_cast<uint32_t>(text.size())}));
    for (const uint64_t value : values) word(value);
    bytes += text;
  }

  // The label has one constant, and an attribute of each of those types.
  void define(uint16_t slot, Role role, Traits traits = 0,
              const std::vector<ValueType>& types = {}) {
    std::string text("user\0"sv);
    for (const ValueType type : types) {
      text.append({static_cast<char>(static_cast<int>(type) + 1), 'k', '\0'});
    }
    record(Op::kDefine, slot, {static_cast<uint64_t>(role), traits, types.size(), 1},
           text.append("c\0v\0name"sv));
  }

 private:
  void word(uint64_t value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }

  wire::ChunkIndex chunk_ = 1;
  uint64_t time_ = 0;
};

void add_lane(Sample& sample) {
  sample.open(1, 1, "lane");
  sample.record(Op::kNameThread, 0, {1, 0}, "main");
  sample.define(0, Role::kBegin);
  sample.define(1, Role::kMark);
  sample.define(2, Role::kBegin, kApiCall | kLaunches, {ValueType::kLinkOut});
  sample.define(3, Role::kEnd, kFailed, {ValueType::kSigned});
  sample.record(Op::kEvent, 0);
  sample.record(Op::kEvent, 2, {7});
  sample.record(Op::kEvent, 3, {1});
  sample.record(Op::kText, 0, {}, "aten::mm, seq = 1");
  sample.record(Op::kNamedEvent, 0, {}, ", op_id = 2, sizes = [[2]]");
  sample.move(Move::kLetCollectorLook);
  sample.link(2);
  sample.record(Op::kWaited, 0, {1150});
  sample.record(Op::kArguments, 0, {3}, "\6key\0abc"sv);
  sample.record(Op::kNamedEvent, 1, {}, "mark");
  sample.record(Op::kEnd);
  sample.record(Op::kRestate, 0, {1, 2});
  sample.record(Op::kEnd);
}

void add_notes(Sample& sample) {
  sample.open(3, 2, "");
  sample.define(0, Role::kSpan);
  sample.define(1, Role::kSpan, kSymbol, {ValueType::kLinkIn, ValueType::kBytes});
  sample.record(Op::kStart, 0, {1}, "stopped");
  sample.record(Op::kStart, 0, {2}, "left open");
  sample.record(Op::kStop, 0, {1});
  const auto arguments = [&] { sample.record(Op::kArguments, 0, {7, 2}, "\2n\0\6text\0ab"sv); };
  arguments();
  sample.record(Op::kStartNamed, 0, {1}, "by name");
  sample.record(Op::kStartNamed, 0, {0}, "by name");
  sample.record(Op::kStopNamed, 0, {}, "by name");
  const auto rate = std::bit_cast<uint64_t>(1e9);
  sample.record(Op::kSyncClock, 0, {1, rate, 0, 1000, 5'000'000, 5'002'000});
  arguments();
  sample.record(Op::kTrackSpan, 0, {1, rate, 0, 1000, 10, 20}, "track\0span"sv);
  sample.record(Op::kPause, 0, {100, 200});
  sample.record(Op::kSnapshot, 0, {0}, "reason");
  sample.record(Op::kDevice, 0, {0}, "gpu\0uuid\0cores\0008"sv);
  sample.record(Op::kNameQueue, 0, {5}, "queue");
  sample.record(Op::kSpan, 1, {0, 5, 0, 900, 2000, 7, 64}, "_Z1fv");
  sample.record(Op::kProblem, 0, {1}, "lost_events\0detail"sv);
  sample.link(wire::kEndOfStream);
}

}  // namespace

std::string sample_input() {
  Sample sample;
  add_lane(sample);
  add_notes(sample);
  sample.move(Move::kLetCollectorLook);
  sample.move(Move::kExec);
  sample.open(1, 1, "lane");
  return sample.bytes;
}

}  // namespace weft::test
