# shellcheck shell=bash
# The builds with sanitizers (cmake/sanitizers.cmake), and the fuzzers, which share one of them.

fuzzers=(trace arena)

# The presets name clang 19, as Debian 12's default, 14, can't compile the standard ranges.
has_libfuzzer() {
  clang++-19 -fsanitize=fuzzer -xc++ -o /dev/null - 2>/dev/null \
    <<<'extern "C" int LLVMFuzzerTestOneInput() { return 0; }'
}

need_for_instrumented_builds() {
  need_for_build
  need_for_unit_tests
  need clang-19 has_command clang++-19
  need libclang-rt-19-dev has_libfuzzer
}

# build_instrumented PRESET TARGET...: makes them in build/PRESET.
build_instrumented() {
  local preset=$1
  shift
  need_for_instrumented_builds
  install_needed
  configure "$preset" >/dev/null && cmake --build "build/$preset" --target "$@"
}

run_fuzzer() {
  local name=$1
  shift
  "build/address/tests/fuzz/weft-fuzz-$name" -seed=1 -max_total_time=15 -timeout=60 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix="build/address/$name-" "$@" 2>&1 |
    sed -u "/ # Uses: /d; /^######/d; s/^/$name: /"
}

# fuzz [NAME] [OPTION...]: libFuzzer's own options, which override the short, seeded run of CI.
fuzz() {
  local names=("${fuzzers[@]}") name job jobs=() status=0
  if [[ " ${fuzzers[*]} " == *" ${1:-} "* ]]; then
    names=("$1")
    shift
  fi
  build_instrumented address "${names[@]/#/weft-fuzz-}" || return 1
  for name in "${names[@]}"; do
    run_fuzzer "$name" "$@" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return "$status"
}
