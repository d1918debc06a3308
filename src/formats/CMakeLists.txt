weft_layer(formats
  SOURCES
    perfetto/arrows.cpp perfetto/event_writer.cpp perfetto/export.cpp perfetto/packet_writer.cpp
    perfetto/slice_tracks.cpp perfetto/system_ids.cpp perfetto/track_tree.cpp
  USES weft_trace)
