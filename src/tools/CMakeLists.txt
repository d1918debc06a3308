# All but the joint to the probe. The tests compile these too, with their own sanitizers.
add_library(weft_tools INTERFACE)
target_sources(weft_tools INTERFACE
  buffer.cpp call_table.cpp catalogue.cpp courier.cpp couriers.cpp own_threads.cpp parcel.cpp
  pool.cpp program_threads.cpp roster.cpp session.cpp tool_ids.cpp)
weft_expose_headers(weft_tools INTERFACE tools)
weft_expose_headers(weft_tools INTERFACE probe)
target_include_directories(weft_tools INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft_tools INTERFACE weft_wire)

weft_plugin(weft-tools plugin.cpp)
target_link_libraries(weft-tools PRIVATE weft_tools weft-probe)
