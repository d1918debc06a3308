find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_executable(weft-tests
  perfetto_test.cpp
  trace_builder.cpp)
target_link_libraries(weft-tests PRIVATE weft_formats GTest::gmock GTest::gtest_main)
target_compile_definitions(weft-tests PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests spend longer in the optimiser than they run.
target_compile_options(weft-tests PRIVATE -O0)
gtest_discover_tests(weft-tests)
