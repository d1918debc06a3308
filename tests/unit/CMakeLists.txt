find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Makes and checks small traces. The fuzzer uses it too.
add_library(weft_test_support STATIC raw_blocks.cpp read_back.cpp trace_builder.cpp)
target_include_directories(weft_test_support PUBLIC .)
target_link_libraries(weft_test_support PUBLIC weft_trace)

add_executable(weft-tests
  analysis_test.cpp
  base_test.cpp
  device_clock_test.cpp
  ${PROJECT_SOURCE_DIR}/src/adapters/common/device_clock.cpp
  encoding_test.cpp
  events_test.cpp
  files_test.cpp
  flight_test.cpp
  random_server.cpp
  perfetto_test.cpp
  tools_test.cpp
  views_test.cpp
  windows_test.cpp)
target_link_libraries(weft-tests PRIVATE
  weft_analysis weft_collector weft_formats weft_test_support weft_tools
  GTest::gmock GTest::gtest_main)
weft_expose_headers(weft-tests PRIVATE adapters)
target_compile_definitions(weft-tests PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
gtest_discover_tests(weft-tests)

# Optimising these would take longer than running them.
target_compile_options(weft_test_support PRIVATE -O0)
target_compile_options(weft-tests PRIVATE -O0)

# The probe hides its symbols, so the decoder of NVTX payloads is compiled once more.
set(nvtx ${PROJECT_SOURCE_DIR}/src/adapters/nvtx)
target_sources(weft-tests PRIVATE nvtx_payload_test.cpp ${nvtx}/payload_decoder.cpp
  ${nvtx}/payload_types.cpp ${nvtx}/registry.cpp ${PROJECT_SOURCE_DIR}/src/probe/intern.cpp)
weft_expose_headers(weft-tests PRIVATE adapters)
weft_expose_headers(weft-tests PRIVATE probe)
