/* names COUNT [LENGTH]: a range for each of that many names, padded with zeros to the length. */
#include "testing.h"

int main(int argc, char** argv) {
  const int length = argc > 2 ? atoi(argv[2]) : 0;
  for (int i = 0; i < atoi(argv[1]); ++i) {
    char* name;
    CHECK(asprintf(&name, "%0*d", length, i) > 0);
    WEFT_BEGIN(name);
    memset(name, 'X', strlen(name));
    free(name);
    WEFT_END();
  }
  return 0;
}
