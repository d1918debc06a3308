weft_plugin(weft-probe
  annotations.cpp categories.cpp child_environment.cpp chunk_pool.cpp connection.cpp
  descriptions.cpp event_writing.cpp events.cpp intern.cpp kept_file.cpp metrics.cpp
  perf_counters.cpp proc_meters.cpp process_hooks.cpp runtimes.cpp sample.cpp stream.cpp
  switches.cpp thread_state.cpp tool_loading.cpp wait_hooks.cpp watched_ranges.cpp)
weft_expose_headers(weft-probe PUBLIC probe)
target_include_directories(weft-probe PRIVATE ${PROJECT_SOURCE_DIR}/include ${XXHASH_INCLUDE_DIR})
target_link_libraries(weft-probe PUBLIC weft_wire)
# Calls from the adapters that are built into it then skip the dynamic linker's table.
target_compile_options(weft-probe PRIVATE -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(weft-probe PRIVATE -mprfchw)
endif()
target_link_options(weft-probe PRIVATE -Wl,-Bsymbolic-functions)
