# Each folder of src/ is a layer. A layer's headers are reached through a folder that holds a link
# to it alone, so an #include compiles only if the target links that layer: includes point one way.
function(weft_expose_headers target scope layer)
  set(view ${PROJECT_BINARY_DIR}/layers/${layer})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${layer} ${view}/${layer} SYMBOLIC)
  target_include_directories(${target} ${scope} ${view})
endfunction()

# weft_layer(NAME SOURCES file... USES target...) defines the static library weft_NAME.
function(weft_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(weft_${name} STATIC ${arg_SOURCES})
  weft_expose_headers(weft_${name} PUBLIC ${name})
  target_link_libraries(weft_${name} PUBLIC ${arg_USES})
endfunction()

# A library that is loaded into the traced program. It needs libc alone, and is never unloaded.
function(weft_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DESTINATION "")
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION ${WEFT_PLUGIN_DIR})
  endif()
  add_library(${target} SHARED ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-plt)
  target_link_options(${target} PRIVATE
    -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,--as-needed,-z,defs,-z,now,-z,nodelete)
  target_link_libraries(${target} PRIVATE weft_plugin_checks Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${arg_DESTINATION}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} LIBRARY DESTINATION ${arg_DESTINATION})
endfunction()
