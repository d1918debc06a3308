target_sources(weft-probe PRIVATE hooks.cpp)
target_link_options(weft-probe PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)

find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)
weft_plugin(weft-opencl commands.cpp devices.cpp layer.cpp memory.cpp queues.cpp)
target_include_directories(weft-opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(weft-opencl PRIVATE weft_adapter)
