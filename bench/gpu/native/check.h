#pragma once

#include <cstdio>
#include <cstdlib>

// The runtime, the driver and CUPTI all return zero for success.
#define CHECK(call)                                                                          \
  do {                                                                                       \
    if (const int status = (call); status != 0) {                                            \
      std::fprintf(stderr, "%s:%d: %s failed with %d\n", __FILE__, __LINE__, #call, status); \
      std::_Exit(1);                                                                         \
    }                                                                                        \
  } while (false)
