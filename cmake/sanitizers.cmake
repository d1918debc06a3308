# Instrumented builds, which exist only for tests. The presets of the same names set them up.
set(WEFT_SANITIZE "" CACHE STRING "address (with UBSan, and coverage for libFuzzer) or thread")

# For the libraries that weft_plugin makes.
add_library(weft_plugin_checks INTERFACE)

if(NOT WEFT_SANITIZE)
  return()
elseif(WEFT_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  # A program that is not instrumented can't load a sanitizer's runtime, and traps need none.
  # The hooks pass calls on through one function type, on purpose.
  target_compile_options(weft_plugin_checks INTERFACE
    -fsanitize=undefined -fno-sanitize=function -fsanitize-trap=all)
elseif(WEFT_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  target_compile_options(weft_plugin_checks INTERFACE ${sanitizers} -DWEFT_SANITIZED)
  target_link_options(weft_plugin_checks INTERFACE -Wl,-z,undefs) # The program has the runtime.
else()
  message(FATAL_ERROR "WEFT_SANITIZE is '${WEFT_SANITIZE}', not address or thread")
endif()

target_compile_options(weft_libraries INTERFACE ${sanitizers} -D_GLIBCXX_ASSERTIONS)
target_link_options(weft_libraries INTERFACE ${sanitizers})

# Only for speed. The release build goes without, so a missing #include still fails there.
target_precompile_headers(weft_libraries INTERFACE
  <algorithm> <chrono> <filesystem> <functional> <map> <mutex> <string> <vector>
  <boost/unordered/unordered_flat_map.hpp> <fmt/format.h>)
