target_sources(ndpad PRIVATE absent.cpp)
