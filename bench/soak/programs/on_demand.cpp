// Prints its process id. Then for each line "MACRO COUNT" of input, it makes that many ranges with
// that macro and prints the seconds that they took.
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <weft/weft.hpp>

namespace {

void scopes(std::int64_t count) {
  for (; count > 0; --count) {
    WEFT_SCOPE("work");
  }
}

void begins_and_ends(std::int64_t count) {
  for (; count > 0; --count) {
    WEFT_BEGIN("work");
    WEFT_END();
  }
}

}  // namespace

int main() {
  using Clock = std::chrono::steady_clock;
  std::cout << getpid() << '\n';  // Reading the input flushes the output.
  std::string macro;
  for (std::int64_t count = 0; std::cin >> macro >> count;) {
    const auto start = Clock::now();
    macro == "WEFT_SCOPE" ? scopes(count) : begins_and_ends(count);
    std::cout << std::chrono::duration<double>(Clock::now() - start).count() << '\n';
  }
  return 0;
}
