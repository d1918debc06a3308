weft_layer(collector
  SOURCES
    arena.cpp arena_reader.cpp arguments.cpp clocks.cpp collector.cpp control_socket.cpp
    environment.cpp flight_recorder.cpp job.cpp label_cache.cpp launchers.cpp listener.cpp
    named_ranges.cpp output_folder.cpp proc_files.cpp program.cpp record.cpp signal_witness.cpp
    snapshots.cpp span_batch.cpp spool.cpp started_ranges.cpp stream_decoder.cpp switchboard.cpp
    traced_process.cpp triggers.cpp windows.cpp
  USES weft_trace weft_wire)
target_compile_definitions(weft_collector PRIVATE
  WEFT_VERSION="${PROJECT_VERSION}" WEFT_PLUGIN_DIR="${WEFT_PLUGIN_DIR}")
