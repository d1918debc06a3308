target_sources(weft-probe PRIVATE hooks.cpp)

set(cupti_version 0)
if(CUPTI_INCLUDE_DIR AND CUDA_INCLUDE_DIR)
  file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_version.h line REGEX "^#define CUPTI_API_VERSION ")
  string(REGEX MATCH "[0-9]+" cupti_version "${line}")
endif()

if(cupti_version GREATER_EQUAL 26) # CUDA 12.8
  message(STATUS "CUDA adapter: built with the headers in ${CUPTI_INCLUDE_DIR}")
  weft_plugin(weft-cuda
    activity.cpp api_calls.cpp broker.cpp buffer_pool.cpp call_kinds.cpp cupti.cpp delivery.cpp
    diagnose.cpp graphs.cpp guest.cpp guest_buffers.cpp held_records.cpp stand_ins.cpp
    subscription.cpp switch_follower.cpp verdicts.cpp ${PROJECT_SOURCE_DIR}/src/base/pytorch_names.cpp)
  add_library(weft_cuda_headers INTERFACE)
  target_include_directories(weft_cuda_headers SYSTEM INTERFACE
    ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
  target_link_libraries(weft-cuda PRIVATE weft_adapter weft_cuda_headers)
else()
  message(STATUS "CUDA adapter: left out, for lack of the headers of CUDA 12.8 or later")
  weft_plugin(weft-cuda absent.cpp)
endif()
weft_expose_headers(weft-cuda PRIVATE adapters)
target_link_libraries(weft-cuda PRIVATE weft-probe)
