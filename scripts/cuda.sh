# shellcheck shell=bash disable=SC2154  # deps_dir comes from install.sh
# Finds NVIDIA's headers, libraries and tools for ./dev, and fetches those that are absent.

cuda_toolkits=(${CUDA_HOME:+"$CUDA_HOME"} /usr/local/cuda)
conda_cuda_target=targets/$(uname -m | sed s/aarch64/sbsa/)-linux
# shellcheck disable=SC2034  # read by dev
fetched_cuda_include=$deps_dir/cuda/$conda_cuda_target/include

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }

has_toolkit_headers() {
  local toolkit version
  for toolkit in "${cuda_toolkits[@]}"; do
    version=$(sed -n 's/^#define CUDA_VERSION \([0-9]*\).*/\1/p' "$toolkit/include/cuda.h" \
      2>/dev/null) || continue
    if ((${version:-0} >= 12080)) && [[ -d $toolkit/include/nvtx3 ]] &&
      [[ -f $toolkit/include/cupti.h || -f $toolkit/extras/CUPTI/include/cupti.h ]]; then
      return 0
    fi
  done
  return 1
}

install_cuda_headers() {
  # The packages named after the platform hold the files; those without it only depend on them.
  local platform=linux-64
  [[ $(uname -m) == x86_64 ]] || platform=linux-aarch64
  install_from_conda_forge cuda --no-deps cuda-cupti-dev=13.1 cuda-nvtx-dev=13.1 \
    "cuda-cudart-dev_$platform=13.1" "cuda-crt-dev_$platform=13.1"
}

find_nvcc() {
  local toolkit_bins
  toolkit_bins=$(printf ':%s/bin' "${cuda_toolkits[@]}")
  PATH=$PATH$toolkit_bins command -v nvcc
}

has_cupti() {
  [[ -n ${WEFT_CUPTI:-} ]] && return 0
  has_library libcupti.so && return 0
  local toolkit library
  for toolkit in "${cuda_toolkits[@]}"; do
    for library in "$toolkit"/{lib64,lib,extras/CUPTI/lib64}/libcupti.so*; do
      [[ -e $library ]] && return 0
    done
  done
  return 1
}

# The driver comes without CUPTI, and a CUPTI of a newer major version refuses to run on it.
provide_cupti() {
  has_cupti && return 0
  local driver version=12.9
  driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader)
  if ((${driver%%.*} >= 580)); then version=13.0; fi
  if install_from_conda_forge cupti --no-deps "cuda-cupti=$version"; then
    export WEFT_CUPTI=$deps_dir/cupti/$conda_cuda_target/lib/libcupti.so.${version%.*}
  else
    say "no CUPTI library, so only programs that bring their own will show GPU work"
  fi
}

# conda-forge has Nsight Systems only as a part of Nsight Compute.
provide_nsys() {
  has_command nsys && return 0
  install_from_conda_forge nsys --no-deps nsight-compute=2025.3.1.4 || return 0
  need libdw1 has_library libdw.so.1
  try_install_needed || return 0
  local folders=("$deps_dir"/nsys/nsight-compute-*/host/target-linux-*/nsys)
  PATH=$PATH:$(dirname "${folders[0]}")
}
