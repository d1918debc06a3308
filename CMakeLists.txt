cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 DESCRIPTION "A tracing profiler for CPUs and GPUs" LANGUAGES C CXX)

option(WEFT_TESTS "Define the unit tests (target weft-tests)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # So that a copy of the build works too.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)

# The build tree has the layout of an installed one: bin/weft finds its plug-ins in lib/weft.
set(WEFT_PLUGIN_DIR lib/weft)

include(cmake/dependencies.cmake)
include(cmake/sanitizers.cmake)
include(cmake/layers.cmake)

foreach(layer base trace analysis formats wire probe adapters tools collector cli)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(python)
add_subdirectory(examples)
install(DIRECTORY include/weft TYPE INCLUDE)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
  add_subdirectory(tests/races EXCLUDE_FROM_ALL)
  if(TARGET weft_cuda_headers AND NVTX_INCLUDE_DIR)
    add_subdirectory(tests/cuda EXCLUDE_FROM_ALL)
  endif()
endif()
