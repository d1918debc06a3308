weft_layer(analysis
  SOURCES
    device_use.cpp distribution.cpp fold_lane.cpp fold_threads.cpp loose_ends.cpp
    overview.cpp stats.cpp
    stats_table.cpp summary.cpp tally.cpp
  USES weft_trace)
