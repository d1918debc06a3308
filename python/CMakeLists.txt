# The package, in lib/weft/python/weft. For pip, build_backend.py builds it instead.
if(NOT TARGET weft_python_headers)
  return()
endif()
set(package ${WEFT_PLUGIN_DIR}/python/weft)

weft_plugin(weft-python-native
  native/events.cpp native/frames.cpp native/module.cpp native/open_ranges.cpp native/range.cpp
  DESTINATION ${package})
target_include_directories(weft-python-native PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft-python-native PRIVATE weft_python_headers)
set_target_properties(weft-python-native PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)
add_dependencies(weft weft-python weft-python-native)

foreach(file __init__.py _decorator.py _native.pyi _spans.py py.typed)
  configure_file(weft/${file} ${PROJECT_BINARY_DIR}/${package}/${file} COPYONLY)
  install(FILES weft/${file} DESTINATION ${package})
endforeach()
