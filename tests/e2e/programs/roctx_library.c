/* Does nothing, like ROCm's own library when no tool is loaded. */
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

int roctxRangePushA(const char* name) { return 0; }
int roctxRangePop(void) { return 0; }
void roctxMarkA(const char* name) {}
uint64_t roctxRangeStartA(const char* name) { return 0; }
void roctxRangeStop(uint64_t id) {}
int roctxProfilerPause(uint64_t tid) { return 0; }
int roctxProfilerResume(uint64_t tid) { return 0; }
int roctxGetThreadId(uint64_t* tid) { return 0; }
