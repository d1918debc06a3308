# shellcheck shell=bash
# ./dev fuzz: libFuzzer on the trace reader and the exporter, under ASan and UBSan.

# Debian 12's default clang, 14, can't compile the standard library's ranges.
fuzz_compiler=clang++-19
fuzz_build=build/fuzz

has_libfuzzer() {
  "$fuzz_compiler" -fsanitize=fuzzer -xc++ -o /dev/null - 2>/dev/null \
    <<<'extern "C" int LLVMFuzzerTestOneInput() { return 0; }'
}

need_for_fuzzing() {
  need_for_build
  need_for_unit_tests
  need clang-19 has_command "$fuzz_compiler"
  need libclang-rt-19-dev has_libfuzzer
}

# fuzz [OPTION...]: libFuzzer's own options, which override the short, seeded run that CI makes.
fuzz() {
  need_for_fuzzing
  install_needed
  use_ccache_if_present
  local flags="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all"
  flags+=" -fsanitize=fuzzer-no-link,address,undefined"
  flags+=" -Wno-deprecated-declarations"  # libstdc++ 12 trips it in its own stable_sort
  cmake -S . -B "$fuzz_build" -G Ninja -DWEFT_TESTS=ON \
    -DCMAKE_CXX_COMPILER="$fuzz_compiler" -DCMAKE_CXX_FLAGS="$flags" >/dev/null &&
    cmake --build "$fuzz_build" --target weft-fuzz-trace &&
    "$fuzz_build/tests/fuzz/weft-fuzz-trace" -seed=1 -max_total_time=15 -timeout=60 \
      -verbosity=0 -print_final_stats=1 -artifact_prefix="$fuzz_build/" "$@" 2>&1 | grep -v ' # Uses: '
}
