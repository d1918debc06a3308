// The annotations other than a plain scope. Each workload makes one event for each "range".
#include <string>
#include <weft/weft.hpp>

#include "harness.hpp"

namespace {

template <void (*kEvent)(std::int64_t)>
void repeat(std::int64_t events) {
  for (std::int64_t number = 0; number < events; ++number) kEvent(number);
}

void with_arguments(std::int64_t number) {
  WEFT_SCOPE("send", weft_int("number", number), weft_text("peer", "left"));
}

void counter(std::int64_t number) { WEFT_COUNTER("depth", number % 100); }

void started(std::int64_t /*number*/) { WEFT_STOP(WEFT_START("request")); }

void stopped_by_name(std::int64_t /*number*/) {
  WEFT_START_NAMED("request");
  WEFT_STOP_NAMED("request");
}

void on_track(std::int64_t number) {
  static const std::uint64_t kStart = weft_now();
  WEFT_SPAN("track", kStart + (2 * number), kStart + (2 * number) + 1, "transfer");
}

constexpr bench::Workload kWorkloads[] = {{"arguments", repeat<with_arguments>},
                                          {"counter", repeat<counter>},
                                          {"started", repeat<started>},
                                          {"named", repeat<stopped_by_name>},
                                          {"track", repeat<on_track>}};

}  // namespace

int main(int argc, char** argv) { return bench::run_chosen(kWorkloads, argc, argv); }
