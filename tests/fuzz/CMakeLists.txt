# Links only in a build that clang instruments; scripts/fuzz.sh makes one.
add_executable(weft-fuzz-trace trace_fuzzer.cpp)
target_link_libraries(weft-fuzz-trace PRIVATE weft_formats weft_test_support)
target_link_options(weft-fuzz-trace PRIVATE -fsanitize=fuzzer)
