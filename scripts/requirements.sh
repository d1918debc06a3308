# shellcheck shell=bash
# The system packages behind each ./dev command, by their Debian 12 and Ubuntu 24.04 names.

# apt's Python modules are visible only to this interpreter, not to one from pyenv or conda.
system_python=/usr/bin/python3

has_python_module() { "$system_python" -c "import $1" 2>/dev/null; }

has_python_headers() { compgen -G '/usr/include/python3.1?/Python.h' >/dev/null; }

boost_package() {
  # Debian 12's default Boost is 1.74, which has no flat hash maps.
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    echo libboost1.81-dev
  else
    echo libboost-dev
  fi
}

need_for_build() {
  need g++ has_command c++
  need cmake has_command cmake
  need ninja-build has_command ninja
  need libcli11-dev has_header CLI/CLI.hpp
  need libfmt-dev has_header fmt/format.h
  need libtomlplusplus-dev has_header toml++/toml.h
  need libzstd-dev has_header zstd.h
  need libxxhash-dev has_header xxhash.h
  need opencl-c-headers has_header CL/cl_layer.h
  need libprotozero-dev has_header protozero/pbf_writer.hpp
  need python3-dev has_python_headers
  need "$(boost_package)" has_header boost/unordered/unordered_flat_map.hpp
}

need_for_unit_tests() {
  need libgtest-dev has_header gtest/gtest.h
  need libgmock-dev has_header gmock/gmock.h
}

need_for_opencl_tests() {
  need ocl-icd-opencl-dev has_library libOpenCL.so' '
  need pocl-opencl-icd test -f /etc/OpenCL/vendors/pocl.icd
  need clpeak has_command clpeak
  need libclblast-dev has_header clblast_c.h
}

# 3.4 GB. The compiler is under Intel's own licence.
provide_sycl() {
  install_from_conda_forge sycl dpcpp_linux-64=2025.3.2 intel-sycl-rt=2025.3.2 \
    intel-opencl-rt=2025.3.2
}

need_cpu_peers() {
  need uftrace has_command uftrace
  need lttng-tools has_command lttng-sessiond
  need liblttng-ust-dev has_header lttng/tracepoint.h
}

# Not a system package: an interpreter that has the tracers which `import weft` is compared with.
provide_python_peers() {
  install_from_conda_forge python-peers python=3.11 nvtx=0.2.15 viztracer=0.17.1
}
