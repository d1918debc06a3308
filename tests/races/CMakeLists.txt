# The wire under ThreadSanitizer, which sees only one process. So the collector's side is a program
# that loads the traced side as a library. Every build defines these, so that they are linted.
add_library(weft-races-traced MODULE traced_side.cpp)
target_include_directories(weft-races-traced PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft-races-traced PRIVATE weft-probe weft_plugin_checks)

add_executable(weft-races collector_side.cpp system_calls.cpp)
target_link_libraries(weft-races PRIVATE weft_collector weft_test_support ${CMAKE_DL_LIBS})
target_compile_definitions(weft-races PRIVATE TRACED_SIDE="$<TARGET_FILE:weft-races-traced>")
target_link_options(weft-races PRIVATE -Wl,--wrap=mmap,--wrap=sched_getaffinity -rdynamic)
add_dependencies(weft-races weft-races-traced)

# The threads of src/tools, by their unit tests.
if(WEFT_SANITIZE STREQUAL thread)
  add_executable(weft-races-tools ../unit/tools_test.cpp)
  find_package(GTest CONFIG REQUIRED)
  target_link_libraries(weft-races-tools PRIVATE weft_tools weft_plugin_checks GTest::gtest_main)
  target_compile_options(weft-races-tools PRIVATE -O0)
  target_link_options(weft-races-tools PRIVATE -fsanitize=thread)
endif()

if(WEFT_SANITIZE STREQUAL thread)
  target_link_options(weft-probe PRIVATE -Wl,--wrap=mmap)
endif()
