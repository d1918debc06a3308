add_executable(weft
  config_file.cpp ctl.cpp run_settings.cpp
  doctor.cpp export.cpp info.cpp machine_formats.cpp main.cpp output.cpp
  problems.cpp report.cpp run.cpp summary_notes.cpp summary_text.cpp text_table.cpp
  tool_check.cpp units.cpp)
weft_expose_headers(weft PRIVATE cli)
target_include_directories(weft PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft PRIVATE
  weft_analysis weft_collector weft_formats CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
# Loading libstdc++ would take a third of the time that `weft run` adds to a program.
target_link_options(weft PRIVATE -static-libstdc++ -static-libgcc -Wl,--as-needed)
set_target_properties(weft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(weft weft-probe weft-cuda weft-opencl weft-tools)
install(TARGETS weft)
