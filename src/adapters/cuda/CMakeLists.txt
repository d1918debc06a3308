weft_plugin(weft-cuda absent.cpp)
target_link_libraries(weft-cuda PRIVATE weft-probe)
