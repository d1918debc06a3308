weft_layer(base
  SOURCES demangle.cpp file.cpp parallel.cpp progress.cpp text.cpp
  USES weft_libraries)
