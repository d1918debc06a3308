# shellcheck shell=bash
# How ./dev finds out what is missing and installs it, from apt or from conda-forge.

deps_dir=$PWD/.deps
needed_packages=()

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 2
}

has_command() { command -v "$1" >/dev/null; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | c++ -E -xc++ - >/dev/null 2>&1
}

has_library() {
  local known
  known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null)
  [[ $known == *"$1"* ]]
}

# need PACKAGE CHECK...: notes an apt package unless the check passes. Asking for the thing itself
# rather than asking dpkg accepts a tool that was installed some other way.
need() {
  local package=$1
  shift
  "$@" || needed_packages+=("$package")
}

try_install_needed() {
  local packages=("${needed_packages[@]}")
  needed_packages=()
  ((${#packages[@]} > 0)) || return 0

  if ! has_command apt-get; then
    say "there is no apt here; install this system's equivalents of: ${packages[*]}"
    return 1
  fi
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    if ! has_command sudo; then
      say "there is no sudo here; as root, run: apt-get install ${packages[*]}"
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi

  say "installing with apt: ${packages[*]}"
  # One unreachable third-party source fails the update, yet the install may well work.
  "${apt[@]}" update || say "apt-get update failed; trying with the lists that are here"
  # Boost 1.81 replaces an older Boost, for one, and that is for the machine's owner to decide.
  "${apt[@]}" install -y --no-install-recommends --no-remove "${packages[@]}" >/dev/null && return 0
  say "apt failed or would remove packages; to see why, run: apt-get install ${packages[*]}"
  return 1
}

install_needed() {
  try_install_needed || die "required packages are missing"
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

# install_from_conda_forge NAME [--no-deps] SPEC...: makes .deps/NAME hold exactly those packages.
install_from_conda_forge() {
  local name=$1 conda
  shift
  local prefix=$deps_dir/$name specs=$*
  # Written last, so that an interrupted or outdated install is made again.
  local stamp=$prefix/.installed
  [[ -f $stamp && $(<"$stamp") == "$specs" ]] && return 0

  if ! conda=$(find_conda); then
    say "no micromamba, mamba or conda on the PATH to install .deps/$name with"
    return 1
  fi
  say "installing from conda-forge into .deps/$name: ${specs#--no-deps }"
  rm -rf "$prefix"
  # A quiet micromamba hides its errors too, so its output is kept and shown on failure.
  local output
  if ! output=$("$conda" create -y -p "$prefix" --override-channels -c conda-forge "$@" 2>&1); then
    tail -n 15 <<<"$output" >&2
    rm -rf "$prefix"
    return 1
  fi
  echo "$specs" >"$stamp"
}
