// How a program stands in for CUDA's own calls on top of fake_cupti.cpp.
#pragma once

#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {

// What the driver does as it starts.
void fake_cuda_start();

// Makes the calls of a part of the recording, and then has their work happen.
using TakeStep = void (*)(const char* step);
void fake_cuda_play(const char* part = "", TakeStep take_step = nullptr);

// From now on, this many of the latest records have not finished.
void fake_cuda_lag(size_t records);

bool fake_cuda_has_kind(int kind);
// Of any call whose name starts so.
bool fake_cuda_has_callback(const char* name);
}
#pragma GCC visibility pop
