// Records that describe the process, and are not events.
#include "probe/observer.hpp"
#include "probe/thread_state.hpp"

namespace weft::probe {

using wire::Op;

void name_thread(uint32_t tid, std::string_view name) {
  if (const Writing writing(kNoteLane); writing) {
    if (tid == kThisThread) tid = writing.thread().identity().tid;
    writing->write(
        {.op = Op::kNameThread, .values = std::array<uint64_t, 2>{tid, 1}, .text = name});
  }
}

void name_queue(uint64_t queue, std::string_view name) {
  if (const Writing writing(kNoteLane); writing) {
    writing->write({.op = Op::kNameQueue, .values = {&queue, 1}, .text = name});
  }
}

void describe_device(uint32_t number, std::string_view name, std::string_view uuid,
                     std::span<const Constant> properties) {
  if (const Observer* observer = the_observer) observer->device(number, name, uuid, properties);
  const Writing writing(kNoteLane);
  if (!writing || !writing->write_field(name) || !writing->write_field(uuid)) return;
  for (const Constant& property : properties) {
    if (!writing->write_field(property.name) || !writing->write_field(property.value)) return;
  }
  writing->write({.op = Op::kDevice, .values = std::array<uint64_t, 1>{number}});
}

void report_problem(std::string_view kind, uint64_t count, std::string_view detail) {
  if (const Writing writing(kNoteLane); writing && writing->write_field(kind)) {
    writing->write({.op = Op::kProblem, .values = {&count, 1}, .text = detail});
  }
}

void ask_for_snapshot(std::string_view reason, bool is_crash) {
  if (const Writing writing(kNoteLane); writing) {
    writing->write({.op = Op::kSnapshot,
                    .values = std::array{static_cast<uint64_t>(is_crash)},
                    .text = reason});
  }
}

std::atomic<StreamNamer>& stream_namer() {
  static constinit std::atomic<StreamNamer> namer = nullptr;
  return namer;
}

}  // namespace weft::probe
