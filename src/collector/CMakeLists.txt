weft_layer(collector
  SOURCES
    arena.cpp arena_reader.cpp clocks.cpp collector.cpp environment.cpp label_cache.cpp listener.cpp
    output_folder.cpp proc_files.cpp program.cpp pytorch_names.cpp record.cpp signal_witness.cpp
    span_batch.cpp started_ranges.cpp stream_decoder.cpp traced_process.cpp
  USES weft_trace weft_wire)
target_compile_definitions(weft_collector PRIVATE
  WEFT_VERSION="${PROJECT_VERSION}" WEFT_PLUGIN_DIR="${WEFT_PLUGIN_DIR}")
