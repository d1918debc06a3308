# shellcheck shell=bash disable=SC2154  # deps_dir comes from install.sh
# ./dev lint and ./dev format.

selected_files=()
whole_tree=
failed_checks=()
linters_environment=()

# select_files CALLER_DIR [FILE...]: those files, or else all that git does not ignore.
select_files() {
  local caller_dir=$1 file
  shift
  for file in "$@"; do
    [[ $file == /* ]] || file=$caller_dir/$file
    [[ -f $file ]] || die "no such file: $file"
    selected_files+=("$(realpath --relative-to=. "$file")")
  done
  (($# == 0)) || return 0

  whole_tree=yes
  need git has_command git
  install_needed
  git rev-parse --git-dir >/dev/null || die "outside a git checkout, name the files"
  while IFS= read -r -d '' file; do
    if [[ -f $file ]]; then selected_files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard)
}

sort_files_by_language() {
  native_files=() python_files=() typed_python_files=() shell_files=() javascript_files=()
  local file
  for file in "${selected_files[@]}"; do
    case $file in
      *.c | *.h | *.cpp | *.hpp | *.cu) native_files+=("$file") ;;
      tests/*.py) python_files+=("$file") ;;
      *.py | *.pyi) python_files+=("$file") typed_python_files+=("$file") ;;
      *.sh | dev | .ci/run) shell_files+=("$file") ;;
      *.js | *.mjs) javascript_files+=("$file") ;;
    esac
  done
}

# Pinned, because each release finds new faults in code that has not changed.
provide_script_linters() {
  if install_from_conda_forge lint python=3.11 ruff=0.16.9 mypy=2.3.0 eslint=10.1.0; then
    # eslint's launcher finds its code through CONDA_PREFIX.
    linters_environment=("PATH=$deps_dir/lint/bin:$PATH" "CONDA_PREFIX=$deps_dir/lint")
  else
    say "using the ruff, mypy and eslint on the PATH"
  fi
}

# Only these tools get that environment: CMake, for one, would take libraries from it.
ruff() { env "${linters_environment[@]}" ruff "$@"; }
mypy() { env "${linters_environment[@]}" mypy "$@"; }
eslint() { env "${linters_environment[@]}" eslint "$@"; }

# check COMMAND...: a failure is noted and the other checks still run.
check() {
  say "checking with $1"
  "$@" || failed_checks+=("$1")
}

# Each folder of scripts is a program of its own, and their module names repeat. The soak
# benchmark also uses those of bench/cpu, and any may import weft.
mypy_by_folder() {
  local folder status=0
  while IFS= read -r folder; do
    MYPYPATH=bench/cpu:python mypy --cache-dir "build/mypy/$folder" "$folder"/*.py || status=1
  done < <(dirname "$@" | sort -u)
  return "$status"
}

tidy_one_file() {
  local database=$1 output
  # The checks walk library code too. Leaving out fmt's implementation, and templates that are never
  # instantiated, saves a third of the time.
  local less_to_read=(-UFMT_HEADER_ONLY -fdelayed-template-parsing
    -Wno-delayed-template-parsing-in-cxx20)
  # Held until the end, so that the findings of parallel runs do not interleave.
  output=$(clang-tidy-19 -p "$database" --quiet "${less_to_read[@]/#/--extra-arg=}" "$2" 2>&1) &&
    return 0
  grep -vE '^[0-9]+ warnings? generated\.$' <<<"$output"
  return 1
}

# Headers are checked through the sources that include them. Nearly all of the time goes into the
# libraries' headers, so the whole tree is checked in CMake's unity batches, which read those once.
clang_tidy() {
  local preset=release database=build file sources=()
  if [[ -n $whole_tree ]]; then preset=lint database=build/lint; fi
  configure "$preset" -DWEFT_TESTS=ON >/dev/null || return 1
  while IFS= read -r file; do
    if [[ -n $whole_tree || " $* " == *" ${file#"$PWD/"} "* ]]; then sources+=("$file"); fi
  done < <(sed -n 's/^ *"file": "\(.*\.c\(pp\|xx\)\)",\?$/\1/p' "$database/compile_commands.json" | sort -u)
  ((${#sources[@]} > 0)) || return 0
  export -f tidy_one_file
  printf '%s\0' "${sources[@]}" |
    xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy_one_file "$@"' - "$database"
}

lint_files() {
  sort_files_by_language
  if ((${#native_files[@]} > 0)); then
    need clang-format-19 has_command clang-format-19
    need clang-tidy-19 has_command clang-tidy-19
    need_for_build
    need_for_unit_tests
  fi
  if ((${#shell_files[@]} > 0)); then need shellcheck has_command shellcheck; fi
  install_needed
  if ((${#python_files[@]} + ${#javascript_files[@]} > 0)); then provide_script_linters; fi

  if ((${#python_files[@]} > 0)); then
    check ruff check --quiet "${python_files[@]}"
    check ruff format --quiet --diff "${python_files[@]}"
  fi
  if ((${#typed_python_files[@]} > 0)); then check mypy_by_folder "${typed_python_files[@]}"; fi
  if ((${#shell_files[@]} > 0)); then check shellcheck --external-sources "${shell_files[@]}"; fi
  if ((${#javascript_files[@]} > 0)); then check eslint "${javascript_files[@]}"; fi
  if ((${#native_files[@]} > 0)); then
    check clang-format-19 --dry-run --Werror "${native_files[@]}"
    check clang_tidy "${native_files[@]}"
  fi

  if ((${#failed_checks[@]} > 0)); then
    say "failed: ${failed_checks[*]} (./dev format mends the format)"
    return 1
  fi
  say "all checks passed"
}

format_files() {
  sort_files_by_language
  if ((${#native_files[@]} > 0)); then
    need clang-format-19 has_command clang-format-19
    install_needed
    clang-format-19 -i "${native_files[@]}"
  fi
  if ((${#python_files[@]} > 0)); then
    provide_script_linters
    ruff check --quiet --select I --fix "${python_files[@]}"
    ruff format --quiet "${python_files[@]}"
  fi
}
