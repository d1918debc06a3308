// Scoped ranges with literal names, built once for each tracer.
#include "harness.hpp"

#if defined(TRACER_WEFT)
#include <weft/weft.hpp>
#define RANGE(name) WEFT_SCOPE(name)
#elif defined(TRACER_FLOOR)
#include "floor.hpp"
#define RANGE(name) const bench::FloorScope scope
#elif defined(TRACER_LTTNG)
#include "lttng_scope.hpp"
#define RANGE(name) const bench::LttngScope scope(__COUNTER__)
#elif defined(TRACER_UFTRACE)
#define RANGE(name) asm volatile("" : : "i"(__COUNTER__))
#endif

// uftrace's ranges are calls, so for it each range must stay a function.
#if defined(TRACER_UFTRACE)
#define RANGE_FUNCTION [[gnu::noinline]]
#else
#define RANGE_FUNCTION [[gnu::always_inline]] inline
#endif

namespace {

RANGE_FUNCTION void inner() {
  RANGE("inner");
  // Stands for the program's work, which keeps a tracer's state from staying in registers.
  asm volatile("" ::: "memory");
}

RANGE_FUNCTION void middle() {
  RANGE("middle");
  inner();
}

RANGE_FUNCTION void outer() {
  RANGE("outer");
  middle();
}

// Empty ranges, nested three deep.
void regular(std::int64_t ranges) {
  for (std::int64_t made = 0; made < ranges; made += 3) outer();
}

struct Walk {
  bench::Random random;
  std::int64_t ranges_left;
};

constexpr int kSiteCount = 200;
constexpr int kMaxDepth = 12;
using Site = void (*)(Walk&, int depth);
extern const Site kSites[kSiteCount];

[[gnu::always_inline, gnu::no_instrument_function]] inline void enter_any(Walk& walk, int depth) {
  --walk.ranges_left;
  kSites[walk.random.next() % kSiteCount](walk, depth);
}

// Spins for up to 255 steps, most often few, then opens up to two ranges inside this one.
[[gnu::noinline, gnu::no_instrument_function]] void fill_range(Walk& walk, int depth) {
  const std::uint64_t bits = walk.random.next();
  for (std::uint64_t steps = (bits & 255) >> (bits >> 8 & 7); steps > 0; --steps) asm volatile("");
  if (depth == kMaxDepth) return;
  for (std::uint64_t children = (bits >> 16) % 3; children > 0 && walk.ranges_left > 0;
       --children) {
    enter_any(walk, depth + 1);
  }
}

// clang-format off
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define HUNDRED(F, n) TEN(F, n##0) TEN(F, n##1) TEN(F, n##2) TEN(F, n##3) TEN(F, n##4) \
                      TEN(F, n##5) TEN(F, n##6) TEN(F, n##7) TEN(F, n##8) TEN(F, n##9)
#define FOR_EACH_SITE(F) HUNDRED(F, 1) HUNDRED(F, 2)
// clang-format on

// The asm makes the sites differ, or the compiler would merge those of the floor into one.
#define DEFINE_SITE(n)                   \
  void site_##n(Walk& walk, int depth) { \
    RANGE("site_" #n);                   \
    asm volatile("" : : "i"(n));         \
    fill_range(walk, depth);             \
  }
#define NAME_SITE(n) site_##n,

FOR_EACH_SITE(DEFINE_SITE)
const Site kSites[kSiteCount] = {FOR_EACH_SITE(NAME_SITE)};

// 200 names at random depths and of random lengths, in an order that never repeats.
void irregular(std::int64_t ranges) {
  Walk walk{.random = {}, .ranges_left = ranges};
  while (walk.ranges_left > 0) enter_any(walk, 1);
}

constexpr bench::Workload kWorkloads[] = {{"regular", regular}, {"irregular", irregular}};

}  // namespace

int main(int argc, char** argv) { return bench::run_chosen(kWorkloads, argc, argv); }
