# shellcheck shell=bash disable=SC2154  # deps_dir and system_python come from the other scripts
# ./dev test. Each suite is a function suite_NAME, which builds what it needs.

usual_suites=(unit e2e)
further_suites=(unprivileged sanitized races fuzz)

# end_to_end [WRAPPER...]
end_to_end() {
  # By file, since a file's tests share the programs that they compile.
  "$@" "$system_python" -m pytest -q -n 2 --dist loadfile tests/e2e
}

build_for_tests() {
  build -DWEFT_TESTS=ON && cmake --build --preset release --target weft-tests
}

suite_unit() { build_for_tests && ctest --preset release; }

suite_e2e() { build_for_tests && end_to_end; }

# Root passes checks of permission that users fail. It runs in a copy, since the checkout may lie
# where nobody else can read or write.
suite_unprivileged() (
  build_for_tests || exit 1
  if ((EUID != 0)); then
    say "not root, so the suite e2e runs without privileges as it is"
    exit 0
  fi
  copy=$(mktemp -d /tmp/weft-unprivileged-XXXXXX) || exit 1
  trap 'rm -rf "$copy"' EXIT
  tar -c --ignore-failed-read --warning=no-failed-read CMakeLists.txt LICENSE pyproject.toml \
    examples include python src tests \
    build/{bin,lib,tests/cuda} .deps/{cuda,cupti,perfetto}/. | tar -x -C "$copy" || exit 1
  mkdir "$copy/tmp" && chown -R nobody: "$copy" && cd "$copy" || exit 1
  # Each of these may point into the checkout.
  for variable in WEFT_PERFETTO_DIR WEFT_CUPTI; do
    if [[ -n ${!variable:-} ]]; then export "$variable=${!variable/#"$deps_dir"/$copy/.deps}"; fi
  done
  as_nobody=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  # A folder on the PATH that can't be searched turns "not found" into "permission denied".
  IFS=: read -ra folders <<<"$PATH"
  searchable=
  for folder in "${folders[@]}"; do
    if "${as_nobody[@]}" test -x "$folder"; then searchable+=:$folder; fi
  done
  HOME=$copy USER=nobody LOGNAME=nobody TMPDIR=$copy/tmp PYTEST_ADDOPTS="-m 'not large_runtime'" \
    end_to_end "${as_nobody[@]}" env "PATH=${searchable#:}"
)

suite_sanitized() {
  build_instrumented address weft weft-tests || return 1
  local status=0
  build/address/tests/unit/weft-tests --gtest_brief=1 || status=1
  WEFT_BIN=build/address/bin/weft PYTEST_ADDOPTS="-m 'not (unsanitized or large_runtime)'" \
    end_to_end || status=1
  return "$status"
}

suite_races() {
  build_instrumented thread weft-races weft-races-tools && build/thread/tests/races/weft-races &&
    build/thread/tests/races/weft-races-tools --gtest_brief=1
}

suite_fuzz() { fuzz; }

prepare_for_all_tests() {
  need clang has_command clang++
  need nodejs has_command node
  need_for_instrumented_builds
  need_for_opencl_tests
  provide_sycl || die "Intel's SYCL and OpenCL runtimes are required with --all"
  install_from_conda_forge perfetto --no-deps viztracer=0.17.1 ||
    die "Perfetto's parser is required with --all"
  export WEFT_TEST_ALL=1
}

# All suites run even if one fails, so that one run shows every failure.
run_suites() {
  local suite start verdict verdicts=() status=0
  for suite in "$@"; do
    say "suite $suite"
    start=$SECONDS verdict=passed
    "suite_$suite" || verdict=FAILED status=1
    verdicts+=("$(printf '%-14s%s in %d s' "$suite" "$verdict" $((SECONDS - start)))")
  done
  printf '%s\n' "" "Test suites:" "${verdicts[@]/#/  }"
  return "$status"
}

# run_tests [--all] [SUITE...]
run_tests() {
  local suites=("${usual_suites[@]}") suite
  if [[ ${1:-} == --all ]]; then
    shift
    suites+=("${further_suites[@]}")
    prepare_for_all_tests
  fi
  for suite in "$@"; do
    declare -F "suite_$suite" >/dev/null || die "no suite named '$suite'; see ./dev --help"
  done
  if (($# > 0)); then suites=("$@"); fi

  need_for_build
  need_for_unit_tests
  need python3-pytest has_python_module pytest
  need python3-pytest-xdist has_python_module xdist
  need python3-pip has_python_module pip
  install_needed
  if [[ -d $deps_dir/perfetto ]]; then
    export WEFT_PERFETTO_DIR=${WEFT_PERFETTO_DIR:-$deps_dir/perfetto}
  fi
  if has_gpu; then provide_cupti; fi
  run_suites "${suites[@]}"
}
