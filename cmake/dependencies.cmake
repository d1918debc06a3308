# Libraries are header-only or linked statically, so that the tree can be copied to a cluster.
find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

add_library(weft_libraries INTERFACE)
target_include_directories(weft_libraries SYSTEM INTERFACE
  ${PROTOZERO_INCLUDE_DIR} ${TOMLPLUSPLUS_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
# Instrumented builds are never copied, and are much quicker if each file needn't compile fmt.
target_link_libraries(weft_libraries INTERFACE
  Boost::headers $<IF:$<BOOL:${WEFT_SANITIZE}>,fmt::fmt,fmt::fmt-header-only> Threads::Threads
  ${ZSTD_LIBRARY})

set(WEFT_CUDA_INCLUDE_DIRS "" CACHE STRING "Where to look first for CUDA's and CUPTI's headers")
set(cuda_hints ${WEFT_CUDA_INCLUDE_DIRS}
  ${PROJECT_SOURCE_DIR}/.deps/cuda/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
foreach(root $ENV{CUDA_HOME} /usr/local/cuda)
  list(APPEND cuda_hints ${root}/include ${root}/extras/CUPTI/include)
endforeach()
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${cuda_hints})
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_hints})
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${cuda_hints})

# Any version's headers give the same stable ABI. Its symbols come from the interpreter.
foreach(minor RANGE 10 19)
  list(APPEND python_folders python3.${minor})
endforeach()
find_path(PYTHON_INCLUDE_DIR Python.h PATH_SUFFIXES ${python_folders})
if(PYTHON_INCLUDE_DIR)
  add_library(weft_python_headers INTERFACE)
  target_include_directories(weft_python_headers SYSTEM INTERFACE ${PYTHON_INCLUDE_DIR})
  target_link_options(weft_python_headers INTERFACE -Wl,-z,undefs)
else()
  message(STATUS "No headers of Python 3.10 or later, so the Python package is left out")
endif()
