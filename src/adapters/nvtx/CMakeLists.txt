target_sources(weft-probe PRIVATE domain.cpp injection.cpp)
