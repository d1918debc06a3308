add_executable(pipeline pipeline.cpp)
target_include_directories(pipeline PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pipeline PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(tools)
