// Small traces for tests, made with the real writer.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "trace/block_builders.hpp"
#include "trace/trace.hpp"

namespace weft::test {

// Is removed, with all that it holds, at the end of its scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

// An event's attributes, as in trace::Attributes.
struct Values {
  std::vector<uint64_t> numbers;
  std::string text;
};

class TestLane {
 public:
  TestLane(trace::Writer& writer, const trace::Track& track);
  TestLane(const TestLane&) = delete;
  TestLane& operator=(const TestLane&) = delete;

  TestLane& add(const trace::Label& label, trace::Ticks time, const Values& values = {});
  // These three are of the category "test".
  TestLane& begin(std::string_view name, trace::Ticks time);
  TestLane& mark(std::string_view name, trace::Ticks time);
  TestLane& range(std::string_view name, trace::Ticks start, trace::Ticks end);
  TestLane& end(trace::Ticks time);
  TestLane& abandon(trace::Ticks time);
  TestLane& end_block();

  // In a trace of one file, the reader gives it the same id.
  [[nodiscard]] trace::TrackId id() const { return lane_.track; }

 private:
  trace::Writer& writer_;
  trace::Lane lane_;
  trace::LaneBuilder builder_;
};

class TestSpans {
 public:
  TestSpans(trace::Writer& writer, const trace::Track& track);
  TestSpans(const TestSpans&) = delete;
  TestSpans& operator=(const TestSpans&) = delete;

  TestSpans& add(const trace::Label& label, trace::Ticks start, trace::Ticks end,
                 const Values& values = {});
  // Of the category "test".
  TestSpans& span(std::string_view name, trace::Ticks start, trace::Ticks end);
  TestSpans& end_block();
  // Writes the list of spans that have not ended by `now`, given by their names and starts.
  TestSpans& list_open(const std::vector<std::pair<std::string, trace::Ticks>>& spans,
                       trace::Ticks now);

  [[nodiscard]] trace::TrackId id() const { return track_.track; }

 private:
  trace::Writer& writer_;
  trace::SpanTrack track_;
  trace::SpanBuilder builder_;
};

// Writes one file of a trace. A tick is a nanosecond from the start of its recording.
class TraceBuilder {
 public:
  TraceBuilder() : TraceBuilder({}, {.host = "host", .boot_id = "boot", .start_unix_ns = 1}) {}
  // For several files in one trace. With an empty path it uses a folder of its own.
  TraceBuilder(const std::filesystem::path& folder, const trace::Recording& recording,
               trace::Segments segments = trace::Segments::kOne);

  // Gives a process, thread or device its id.
  template <class Descriptor>
  Descriptor add(Descriptor descriptor) {
    writer_.add(descriptor);
    return descriptor;
  }
  trace::Process process(uint32_t pid = 100, const std::string& name = "program");
  trace::Thread thread(const trace::Process& process, uint32_t tid, const std::string& name = "");
  // The main thread of a new process.
  trace::Thread main_thread(uint32_t pid = 100);

  TestLane& lane(const trace::Thread& thread, const std::string& name = "");
  TestSpans& spans(const trace::Thread& thread, const std::string& name = "");
  TestSpans& named_track(trace::ProcessId process, const std::string& name);
  TestSpans& queue(trace::ProcessId process, const trace::Device& device,
                   std::optional<uint64_t> number, const std::string& name = "");

  trace::KeyId key(std::string_view name, ValueType type) { return writer_.key(name, type); }
  trace::Label label(const trace::Schema& schema, std::string_view name);
  // A begin of the category "call" and a span of the category "kernel", whose one value is the id
  // that links them.
  trace::Label call(std::string_view name);
  trace::Label kernel(std::string_view name, Traits traits = 0);

  // The span for a process's track "recording", and a mark whose one value is a double.
  trace::Label pause();
  trace::Label counter(std::string_view name, const std::string& category = "user");

  trace::Writer& writer() { return writer_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // Writes what is left, marks the recording as complete and opens the folder.
  trace::Trace finish(trace::Nanos duration = 0);

 private:
  TemporaryFolder own_folder_;
  std::filesystem::path folder_;
  trace::Nanos start_;
  trace::Writer writer_;
  std::deque<TestLane> lanes_;
  std::deque<TestSpans> span_tracks_;
};

}  // namespace weft::test
