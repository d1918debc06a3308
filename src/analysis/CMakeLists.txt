weft_layer(analysis
  SOURCES
    counters.cpp captured_work.cpp device_use.cpp distribution.cpp fold_history.cpp fold_lane.cpp fold_threads.cpp
    launch_ledger.cpp loose_ends.cpp overview.cpp pauses.cpp range_metrics.cpp scope.cpp stats.cpp
    stats_table.cpp summary.cpp tally.cpp time_union.cpp
  USES weft_trace)
