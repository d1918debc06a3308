weft_layer(analysis
  SOURCES
    counters.cpp device_use.cpp distribution.cpp fold_lane.cpp fold_threads.cpp loose_ends.cpp
    overview.cpp pauses.cpp range_metrics.cpp stats.cpp
    stats_table.cpp summary.cpp tally.cpp
  USES weft_trace)
