// The payload of a definitions block: a Protocol Buffers message, so that fields can be added
// without breaking readers. Each record's field numbers stand once, in definitions.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/history.hpp"
#include "trace/model.hpp"

namespace weft::trace {

struct LabelDefinition {
  SchemaId schema{};
  std::string_view name;
  std::optional<LabelId> id;  // Without it, the one after that of the label before.
};

// A process, thread, device or track that is defined again replaces its earlier definition.
struct Definitions {
  std::optional<Recording> recording;
  std::vector<Key> keys;
  std::vector<Schema> schemas;
  std::vector<LabelDefinition> labels;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Device> devices;
  std::vector<Track> tracks;
  std::vector<Anchor> anchors;
  std::vector<Problem> problems;
  std::optional<Outcome> outcome;
  std::optional<Nanos> closed;  // When the collector finished. Absent if it never did.
  std::optional<SegmentStart> segment;
  std::optional<Snapshot> snapshot;
};

void encode(const Definitions& definitions, std::string& out);
void encode(const History& history, std::string& out);

// Returns nothing if the bytes are malformed. The names of labels point into them.
std::optional<Definitions> decode_definitions(std::string_view bytes);
std::optional<History> decode_history(std::string_view bytes);

}  // namespace weft::trace
