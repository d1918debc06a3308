/* All of weft.h, in C89. */
#include <stdio.h>
#include <weft/weft.h>

/* Inlined, this is one site with a different literal at each call. */
static __inline__ __attribute__((always_inline)) void step(const char* name) {
  WEFT_BEGIN(name);
  WEFT_END();
}

int annotate(void) {
  char buffer[16];
  int evaluated = 0;
  int i;
  WEFT_BEGIN("outer");
  for (i = 0; i < 6; ++i) {
    sprintf(buffer, "buffer %d", i % 2);
    WEFT_BEGIN(buffer);
    buffer[0] = 'X';
    step("first");
    step("second");
    WEFT_END();
  }
  WEFT_MARK(++evaluated ? "mark" : "never");
  WEFT_END();
  return evaluated - 1;
}

int main(void) { return annotate(); }
