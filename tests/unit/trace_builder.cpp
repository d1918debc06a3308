#include "trace_builder.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "base/error.hpp"

namespace weft::test {
namespace {

constexpr trace::ClockId kClock{};

trace::Label test_label(trace::Writer& writer, Role role, std::string_view name) {
  return writer.label(writer.schema({.role = role, .category = "test"}), name);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make {}: {}", pattern, errno_text());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::remove(path);  // Truncating instead makes some file systems wait for the disk.
  if (!write_all(open_file(path, O_WRONLY | O_CREAT).get(), bytes)) {
    throw Error("cannot write {}: {}", path.string(), errno_text());
  }
}

TestLane::TestLane(trace::Writer& writer, const trace::Track& track)
    : writer_(writer), lane_{.track = track.id, .clock = kClock}, builder_(writer) {
  builder_.start(lane_);
}

TestLane& TestLane::add(const trace::Label& label, trace::Ticks time, const Values& values) {
  builder_.add(label, time, {values.numbers, values.text});
  return *this;
}

TestLane& TestLane::begin(std::string_view name, trace::Ticks time) {
  return add(test_label(writer_, Role::kBegin, name), time);
}

TestLane& TestLane::mark(std::string_view name, trace::Ticks time) {
  return add(test_label(writer_, Role::kMark, name), time);
}

TestLane& TestLane::range(std::string_view name, trace::Ticks start, trace::Ticks end) {
  return begin(name, start).end(end);
}

TestLane& TestLane::end(trace::Ticks time) {
  builder_.end(time);
  return *this;
}

TestLane& TestLane::abandon(trace::Ticks time) {
  builder_.abandon(time);
  return *this;
}

TestLane& TestLane::end_block() {
  builder_.finish();
  builder_.start(lane_);
  return *this;
}

TestSpans::TestSpans(trace::Writer& writer, const trace::Track& track)
    : writer_(writer), track_{.track = track.id}, builder_(writer) {
  builder_.start(track_, kClock);
}

TestSpans& TestSpans::add(const trace::Label& label, trace::Ticks start, trace::Ticks end,
                          const Values& values) {
  builder_.add(label, start, end, {values.numbers, values.text});
  return *this;
}

TestSpans& TestSpans::span(std::string_view name, trace::Ticks start, trace::Ticks end) {
  return add(test_label(writer_, Role::kSpan, name), start, end);
}

TestSpans& TestSpans::end_block() {
  builder_.finish();
  return *this;
}

TestSpans& TestSpans::list_open(const std::vector<std::pair<std::string, trace::Ticks>>& spans,
                                trace::Ticks now) {
  trace::SpanBuilder list(writer_);
  list.start(track_, kClock, trace::BlockKind::kOpenSpans);
  for (const auto& [name, start] : spans) {
    list.add(test_label(writer_, Role::kUnfinishedSpan, name), start, now);
  }
  list.finish();
  return *this;
}

TraceBuilder::TraceBuilder(const std::filesystem::path& folder, const trace::Recording& recording,
                           trace::Segments segments)
    : folder_(folder.empty() ? own_folder_.path() : folder),
      start_(recording.start),
      writer_(folder_, recording, "", segments) {
  writer_.put(trace::Anchor{.clock = kClock, .ticks = 0, .time = start_});
}

trace::Process TraceBuilder::process(uint32_t pid, const std::string& name) {
  return add(trace::Process{.pid = pid, .name = name, .start = start_});
}

trace::Thread TraceBuilder::thread(const trace::Process& process, uint32_t tid,
                                   const std::string& name) {
  return add(trace::Thread{.process = process.id, .tid = tid, .name = name});
}

trace::Thread TraceBuilder::main_thread(uint32_t pid) { return thread(process(pid), pid, "main"); }

TestLane& TraceBuilder::lane(const trace::Thread& thread, const std::string& name) {
  return lanes_.emplace_back(
      writer_, add(trace::Track{.process = thread.process, .thread = thread.id, .name = name}));
}

TestSpans& TraceBuilder::spans(const trace::Thread& thread, const std::string& name) {
  const trace::Track track{.kind = trace::TrackKind::kSpans,
                           .process = thread.process,
                           .thread = thread.id,
                           .name = name};
  return span_tracks_.emplace_back(writer_, add(track));
}

TestSpans& TraceBuilder::named_track(trace::ProcessId process, const std::string& name) {
  const trace::Track track{.kind = trace::TrackKind::kSpans, .process = process, .name = name};
  return span_tracks_.emplace_back(writer_, add(track));
}

TestSpans& TraceBuilder::queue(trace::ProcessId process, const trace::Device& device,
                               std::optional<uint64_t> number, const std::string& name) {
  const trace::Track track{.kind = trace::TrackKind::kSpans,
                           .process = process,
                           .device = device.id,
                           .queue = number,
                           .name = name};
  return span_tracks_.emplace_back(writer_, add(track));
}

trace::Label TraceBuilder::label(const trace::Schema& schema, std::string_view name) {
  return writer_.label(writer_.schema(schema), name);
}

trace::Label TraceBuilder::pause() {
  return label({.role = Role::kSpan, .traits = kOverhead | kPaused, .category = "weft"}, "paused");
}

trace::Label TraceBuilder::counter(std::string_view name, const std::string& category) {
  return label({.role = Role::kMark,
                .traits = kCounter,
                .category = category,
                .keys = {key("value", ValueType::kReal)}},
               name);
}

trace::Label TraceBuilder::call(std::string_view name) {
  return label({.traits = kApiCall, .category = "call", .keys = {key("id", ValueType::kLinkOut)}},
               name);
}

trace::Label TraceBuilder::kernel(std::string_view name, Traits traits) {
  return label({.role = Role::kSpan,
                .traits = traits,
                .category = "kernel",
                .keys = {key("id", ValueType::kLinkIn)}},
               name);
}

trace::Trace TraceBuilder::finish(trace::Nanos duration) {
  for (TestLane& lane : lanes_) lane.end_block();
  for (TestSpans& track : span_tracks_) track.end_block();
  writer_.close(start_ + duration);
  return trace::open_trace(folder_);
}

}  // namespace weft::test
