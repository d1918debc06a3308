#include "testing.h"

int roctxRangePushA(const char* name);
int roctxRangePop(void);
void roctxMarkA(const char* name);
uint64_t roctxRangeStartA(const char* name);
void roctxRangeStop(uint64_t id);

static void* stop(void* id) {
  roctxRangeStop(*(uint64_t*)id);
  return NULL;
}

int main(void) {
  uint64_t id = roctxRangeStartA("handed over");
  CHECK(roctxRangePushA("outer") == 0);
  for (int i = 0; i < 4; ++i) {
    CHECK(roctxRangePushA("inner") == 1);
    roctxMarkA("mark");
    CHECK(roctxRangePop() == 1);
  }
  run_thread(stop, &id);
  CHECK(roctxRangePop() == 0);
  return 0;
}
