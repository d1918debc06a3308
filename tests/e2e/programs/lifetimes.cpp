// Events from the odd corners of a program's life.
#include "testing.h"

#include <csetjmp>
#include <weft/weft.hpp>

struct Noisy {
  Noisy() { WEFT_SCOPE("constructor"); }
  ~Noisy() { WEFT_SCOPE("destructor"); }
};
Noisy early __attribute__((init_priority(101)));
Noisy late;

void* work(void* /*unused*/) {
  thread_local Noisy local;
  pthread_key_t key;
  pthread_key_create(&key, [](void*) { WEFT_SCOPE("key destructor"); });
  pthread_setspecific(key, &key);
  WEFT_SCOPE("unwound");
  pthread_exit(nullptr);
}

std::jmp_buf landing;

[[gnu::noinline]] void jump() {
  WEFT_SCOPE("jumped out of");
  std::longjmp(landing, 1);
}

int main() {
  atexit([] { WEFT_SCOPE("at exit"); });
  run_thread(work, nullptr);
  {
    WEFT_SCOPE("around the jump");
    if (setjmp(landing) == 0) jump();
  }
  WEFT_SCOPE("after the jump");
}
