weft_layer(base
  SOURCES demangle.cpp file.cpp metrics.cpp parallel.cpp progress.cpp pytorch_names.cpp quantities.cpp text.cpp
  USES weft_libraries)
