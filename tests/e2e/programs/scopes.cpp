// All of weft.hpp, in C++11.
#include <string>
#include <weft/weft.hpp>
#if __cplusplus >= 201703L
#include <string_view>
using View = std::string_view;
#else
using View = std::string;
#endif

inline __attribute__((always_inline)) void step(const char* name) { WEFT_SCOPE(name); }

template <int kNumber>
void instance() {
  WEFT_SCOPE("template");
}

void fail() {
  WEFT_SCOPE("thrown through");
  throw 1;
}

int main() {
  WEFT_SCOPE("outer");
  for (int i = 0; i < 6; ++i) {
    char buffer[] = "buffer ?";
    buffer[7] = static_cast<char>('0' + i % 2);
    WEFT_SCOPE(buffer);
    buffer[0] = 'X';
    WEFT_SCOPE(std::string("temporary ") + "string, too long to be stored inline");
    WEFT_SCOPE(View("view of a part", 4));
    step("first");
    step("second");
  }
  [] { WEFT_SCOPE("lambda"); }();
  instance<1>();
  instance<2>();
  try {
    fail();
  } catch (int) {
    WEFT_MARK("caught");
  }
}
