target_sources(weft-probe PRIVATE roctx.cpp)
