weft_layer(trace
  SOURCES
    append_file.cpp
    block_builders.cpp block_codec.cpp block_reader.cpp block_scanner.cpp carryover.cpp
    clock_map.cpp columns.cpp definitions.cpp event_stream.cpp eviction.cpp file_loader.cpp
    label_table.cpp lane_reader.cpp launched_work.cpp problems.cpp recording_files.cpp snapshot.cpp
    trace.cpp whole_file.cpp verify.cpp writer.cpp
  USES weft_base)

# Their loops over columns are written for the vectoriser.
set_source_files_properties(columns.cpp block_reader.cpp PROPERTIES COMPILE_OPTIONS -O3)
