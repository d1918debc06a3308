# What the plug-ins for device runtimes share. Each links a copy of its own.
add_library(weft_adapter STATIC allocations.cpp api_call.cpp device_clock.cpp flusher.cpp pending_work.cpp)
set_target_properties(weft_adapter PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(weft_adapter PRIVATE -fno-exceptions -fno-rtti -fno-plt)
weft_expose_headers(weft_adapter PUBLIC adapters)
target_link_libraries(weft_adapter PUBLIC weft-probe PRIVATE weft_plugin_checks)
