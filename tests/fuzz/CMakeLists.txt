# These link only in the build of the preset "address". Every build defines them, for the linter.
add_library(weft_fuzz_support OBJECT harness.cpp)
target_link_libraries(weft_fuzz_support PUBLIC weft_analysis weft_formats weft_test_support)
target_link_options(weft_fuzz_support INTERFACE -fsanitize=fuzzer)

add_executable(weft-fuzz-trace trace_fuzzer.cpp)
target_link_libraries(weft-fuzz-trace PRIVATE weft_fuzz_support)

add_executable(weft-fuzz-arena arena_fuzzer.cpp arena_sample.cpp)
target_link_libraries(weft-fuzz-arena PRIVATE weft_fuzz_support weft_collector)
