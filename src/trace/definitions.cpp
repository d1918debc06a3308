#include "trace/definitions.hpp"

#include <concepts>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <tuple>

namespace weft::trace {
namespace {

template <class Record, class Type>
concept Is = std::same_as<std::remove_const_t<Record>, Type>;

// A record's fields, numbered from 1 in this order. New ones go at the end.
auto fields(Is<Recording> auto& r) {
  return std::tie(r.host, r.boot_id, r.command, r.job, r.weft_version, r.start, r.start_unix_ns);
}
auto fields(Is<Outcome> auto& r) {
  return std::tie(r.time, r.exit_code, r.signal, r.user_time, r.system_time, r.peak_rss_bytes);
}
auto fields(Is<Process> auto& r) {
  return std::tie(r.id, r.pid, r.parent_pid, r.name, r.rank, r.start, r.end);
}
auto fields(Is<Thread> auto& r) { return std::tie(r.id, r.process, r.tid, r.name); }
auto fields(Is<Property> auto& r) { return std::tie(r.name, r.text, r.number); }
auto fields(Is<Device> auto& r) { return std::tie(r.id, r.number, r.name, r.uuid, r.properties); }
auto fields(Is<Track> auto& r) {
  return std::tie(r.id, r.kind, r.process, r.thread, r.device, r.queue, r.name);
}
auto fields(Is<Key> auto& r) { return std::tie(r.id, r.name, r.type); }
auto fields(Is<Schema> auto& r) {
  return std::tie(r.id, r.role, r.traits, r.category, r.keys, r.constants);
}
auto fields(Is<LabelDefinition> auto& r) { return std::tie(r.schema, r.name, r.id); }
auto fields(Is<Anchor> auto& r) { return std::tie(r.clock, r.ticks, r.time, r.error); }
auto fields(Is<Problem> auto& r) { return std::tie(r.kind, r.count, r.detail); }
auto fields(Is<SegmentStart> auto& r) { return std::tie(r.time, r.bytes_before); }
auto fields(Is<Snapshot> auto& r) { return std::tie(r.reason, r.last_segment_bytes); }
auto fields(Is<Definitions> auto& r) {
  return std::tie(r.recording, r.keys, r.schemas, r.labels, r.processes, r.threads, r.devices,
                  r.tracks, r.anchors, r.problems, r.outcome, r.closed, r.segment, r.snapshot);
}

auto fields(Is<StoredDurations> auto& r) {
  return std::tie(r.count, r.total, r.min, r.max, r.first, r.squares, r.values, r.buckets);
}
auto fields(Is<NameTotals> auto& r) {
  return std::tie(r.category, r.name, r.traits, r.is_mark, r.durations, r.self, r.launched,
                  r.unfinished, r.failed, r.on_device);
}
auto fields(Is<FoldedRange> auto& r) { return std::tie(r.self, r.launched); }
auto fields(Is<FoldedLane> auto& r) {
  return std::tie(r.track, r.sequence, r.row, r.counted_to, r.open);
}
auto fields(Is<OpenLaunch> auto& r) {
  return std::tie(r.process, r.thread, r.call, r.label, r.time, r.awaits_work, r.unfinished_work,
                  r.has_ended, r.succeeded, r.range, r.around);
}
auto fields(Is<StuckTotals> auto& r) { return std::tie(r.work, r.range, r.count, r.age); }
auto fields(Is<LaunchTotals> auto& r) {
  return std::tie(r.operations, r.linked, r.started_before_launch, r.most_early, r.stuck);
}
auto fields(Is<BusyTime> auto& r) { return std::tie(r.settled, r.start, r.lengths); }
auto fields(Is<DeviceTotals> auto& r) {
  return std::tie(r.device, r.operations, r.first, r.last, r.busy, r.copying, r.communicating,
                  r.paused, r.paused_after);
}
auto fields(Is<PauseTotals> auto& r) { return std::tie(r.time, r.stretches); }
auto fields(Is<StoredMetric> auto& r) {
  return std::tie(r.key, r.ranges, r.number, r.weighted, r.weight);
}
auto fields(Is<MeasuredTotals> auto& r) {
  return std::tie(r.label, r.count, r.total, r.metrics, r.cores);
}
auto fields(Is<History> auto& r) {
  return std::tie(r.first_segment, r.horizon, r.events, r.unfinished, r.processes, r.threads,
                  r.names, r.lanes, r.open_launches, r.launches, r.devices, r.pauses, r.measured);
}

template <class T>
concept Text = std::convertible_to<T, std::string_view>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Repeated = std::same_as<T, std::vector<typename T::value_type>>;

template <class Record, class Visit>
void for_each_field(Record& record, Visit visit) {
  std::apply(
      [&](auto&... field) {
        protozero::pbf_tag_type tag = 0;
        (visit(++tag, field), ...);
      },
      fields(record));
}

template <class T>
void write(protozero::pbf_writer& out, protozero::pbf_tag_type tag, const T& value) {
  if constexpr (Text<T>) {
    if (!value.empty()) out.add_bytes(tag, value.data(), value.size());
  } else if constexpr (Optional<T>) {
    if (value) write(out, tag, *value);
  } else if constexpr (Repeated<T>) {
    for (const auto& item : value) write(out, tag, item);
  } else if constexpr (std::signed_integral<T>) {
    out.add_sint64(tag, value);
  } else if constexpr (std::is_scalar_v<T>) {
    out.add_uint64(tag, static_cast<uint64_t>(value));
  } else {
    protozero::pbf_writer nested(out, tag);
    for_each_field(value, [&](auto number, const auto& field) { write(nested, number, field); });
  }
}

template <class Record>
void read_record(protozero::pbf_reader in, Record& record);

void expect(const protozero::pbf_reader& in, protozero::pbf_wire_type type) {
  if (in.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
}

template <class T>
void read(protozero::pbf_reader& in, T& value) {
  if constexpr (Optional<T>) {
    read(in, value.emplace());
  } else if constexpr (Repeated<T>) {
    read(in, value.emplace_back());
  } else if constexpr (std::is_scalar_v<T>) {
    expect(in, protozero::pbf_wire_type::varint);
    value =
        std::signed_integral<T> ? static_cast<T>(in.get_sint64()) : static_cast<T>(in.get_uint64());
  } else {
    expect(in, protozero::pbf_wire_type::length_delimited);
    const protozero::data_view bytes = in.get_view();
    if constexpr (Text<T>) {
      value = T(bytes.data(), bytes.size());
    } else {
      read_record(protozero::pbf_reader(bytes), value);
    }
  }
}

template <class Record>
void read_record(protozero::pbf_reader in, Record& record) {
  while (in.next()) {
    const auto tag = in.tag();
    if (tag > std::tuple_size_v<decltype(fields(record))>) in.skip();
    for_each_field(record, [&](auto number, auto& field) {
      if (number == tag) read(in, field);
    });
  }
}

template <class Record>
void encode_record(const Record& record, std::string& out) {
  protozero::pbf_writer writer(out);
  for_each_field(record, [&](auto tag, const auto& field) { write(writer, tag, field); });
}

template <class Record>
std::optional<Record> decode_record(std::string_view bytes) {
  try {
    Record record;
    read_record(protozero::pbf_reader(bytes.data(), bytes.size()), record);
    return record;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

}  // namespace

void encode(const Definitions& definitions, std::string& out) { encode_record(definitions, out); }
void encode(const History& history, std::string& out) { encode_record(history, out); }

std::optional<Definitions> decode_definitions(std::string_view bytes) {
  return decode_record<Definitions>(bytes);
}

std::optional<History> decode_history(std::string_view bytes) {
  return decode_record<History>(bytes);
}

}  // namespace weft::trace
