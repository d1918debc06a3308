// Stands in for AMD's library, whose functions a tracer interposes.
extern "C" int roctxRangePushA(const char*) { return 0; }
extern "C" int roctxRangePop() { return 0; }
