target_sources(weft-probe PRIVATE
  domain.cpp injection.cpp payload_decoder.cpp payload_types.cpp registry.cpp)
