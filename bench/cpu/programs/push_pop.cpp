// Pushed and popped ranges whose names are made at run time, built once for each API.
#include <array>
#include <cstring>
#include <string>

#include "harness.hpp"

#if defined(TRACER_NVTX)
#include <nvtx3/nvToolsExt.h>
#elif defined(TRACER_ROCTX)
extern "C" int roctxRangePushA(const char* name);
extern "C" int roctxRangePop();
#elif defined(TRACER_FLOOR)
#include "floor.hpp"
#endif

namespace {

#if defined(TRACER_NVTX)
void push(const char* name) { nvtxRangePushA(name); }
void pop() { nvtxRangePop(); }
#elif defined(TRACER_ROCTX)
void push(const char* name) { roctxRangePushA(name); }
void pop() { roctxRangePop(); }
#elif defined(TRACER_FLOOR)
void push(const char* name) {
  // The floor does not read the name, but the work of making it must still be done.
  asm volatile("" : : "r"(name) : "memory");
  bench::store_floor_event();
}
void pop() { bench::store_floor_event(); }
#endif

constexpr std::size_t kNameCount = 200;
constexpr std::size_t kShortestName = 8;
constexpr std::size_t kLongestName = 60;
using NameBuffer = std::array<char, 64>;

std::vector<std::string> make_names() {
  bench::Random random;
  std::vector<std::string> names(kNameCount);
  for (std::string& name : names) {
    name.resize(kShortestName + random.next() % (kLongestName - kShortestName + 1));
    for (char& letter : name) letter = static_cast<char>('a' + random.next() % 26);
  }
  return names;
}

// Goes round the names, as the steps of a training loop do, nesting them three deep.
template <typename Spell>
void push_and_pop(std::int64_t ranges, Spell spell) {
  static const std::vector<std::string> names = make_names();
  std::size_t next = 0;
  for (std::int64_t made = 0; made < ranges; made += 3) {
    for (int depth = 0; depth < 3; ++depth) {
      push(spell(names[next]));
      if (++next == kNameCount) next = 0;
    }
    for (int depth = 0; depth < 3; ++depth) pop();
  }
}

void stable(std::int64_t ranges) {
  push_and_pop(ranges, [](const std::string& name) { return name.c_str(); });
}

void reused(std::int64_t ranges) {
  NameBuffer buffer;
  push_and_pop(ranges, [&](const std::string& name) {
    std::memcpy(buffer.data(), name.c_str(), name.size() + 1);
    return buffer.data();
  });
}

// The serial number is in letters, so that no tracer takes it for an id and groups the names.
void distinct(std::int64_t ranges) {
  NameBuffer buffer;
  std::uint32_t serial = 0;
  push_and_pop(ranges, [&](const std::string& name) {
    std::memcpy(buffer.data(), name.c_str(), name.size() + 1);
    for (std::size_t place = 0; place < kShortestName; ++place) {
      buffer[place] = static_cast<char>('a' + (serial >> (4 * place) & 15));
    }
    ++serial;
    return buffer.data();
  });
}

constexpr bench::Workload kWorkloads[] = {
    {"stable", stable}, {"reused", reused}, {"distinct", distinct}};

}  // namespace

int main(int argc, char** argv) { return bench::run_chosen(kWorkloads, argc, argv); }
