// At the end it prints how many ids were retired, and how many times a promise was broken. An id
// that is seen after its retirement is then retired twice or never, so the set of those in flight
// shows it.
#include <weft/tool.h>

#include <cstdio>
#include <span>
#include <unordered_set>

namespace {

std::unordered_set<uint64_t> in_flight;
size_t retired = 0;
size_t faults = 0;

void take(void* /*data*/, const weft_tool_record* const* records, size_t count, uint64_t dropped) {
  faults += dropped;
  for (const weft_tool_record* record : std::span(records, count)) {
    faults += static_cast<size_t>(record->id == 0);
    in_flight.insert(record->id);
    if (record->parent_id != 0) in_flight.insert(record->parent_id);
  }
}

void retire(void* /*data*/, uint64_t id) {
  ++retired;
  faults += 1 - in_flight.erase(id);
}

void print(void* /*data*/) { std::printf("%zu %zu\n", retired, faults + in_flight.size()); }

}  // namespace

WEFT_TOOL(weft) {
  const weft_tool_options options{.on_records = take, .on_retire = retire, .on_finish = print};
  weft->start(weft->new_context(&options));
  return nullptr;
}
