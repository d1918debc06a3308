// How an adapter's plug-in tells `weft doctor` whether it can record on this machine.
#pragma once

namespace weft {

struct Diagnosis {
  bool works;
  const char* detail;  // What it found, or what is missing and how to get it.
};

inline constexpr const char* kDiagnoseSymbol = "weft_diagnose";
using Diagnose = Diagnosis (*)();

}  // namespace weft
