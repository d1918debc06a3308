/* load_library PATH TIMES: loads a library, calls its annotate() and unloads it. */
#include "testing.h"

#include <dlfcn.h>

int main(int argc, char** argv) {
  CHECK(argc == 3 && dlerror() == NULL);
  for (int i = 0; i < atoi(argv[2]); ++i) {
    void* library = dlopen(argv[1], RTLD_NOW);
    CHECK(library != NULL);
    CHECK(((int (*)(void))dlsym(library, "annotate"))() == 0);
    CHECK(dlclose(library) == 0);
  }
  return 0;
}
