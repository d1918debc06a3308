#include "probe/event_writing.hpp"

#include <utility>

#include "wire/text.hpp"

namespace weft::probe {
namespace {

using wire::Op;

std::atomic<uint64_t> labels_seen = 0;

// Gathers the many short texts of one record, so that they don't take a record each.
class RecordText {
 public:
  explicit RecordText(Stream& stream) : stream_(&stream) {}

  void add(std::string_view text) {
    if (text.size() > buffer_.size() - size_) {
      send({buffer_.data(), std::exchange(size_, 0)});
      send(text);
    } else if (!text.empty()) {
      std::memcpy(&buffer_[size_], text.data(), text.size());
      size_ += text.size();
    }
  }
  void add_field(std::string_view text) {
    add(wire::first(text, text.find('\0')));
    constexpr char kEndOfField = '\0';
    add({&kEndOfField, 1});
  }
  void add_key(std::string_view name, ValueType type) {
    const auto tag = static_cast<char>(static_cast<int>(type) + 1);
    add({&tag, 1});
    add_field(name);
  }

  bool finish(Op op, uint16_t slot, Values values) {
    return is_whole_ && stream_->write({op, slot, values, {buffer_.data(), size_}});
  }

 private:
  void send(std::string_view text) {
    is_whole_ = is_whole_ && stream_->write({.op = Op::kText, .text = text});
  }

  Stream* stream_;
  std::array<char, 256> buffer_;
  size_t size_ = 0;
  bool is_whole_ = true;
};

}  // namespace

uint64_t new_label_id() { return ++labels_seen; }

uint64_t assign_id(const Label& label) {
  uint64_t none = 0;
  label.id.compare_exchange_strong(none, new_label_id());
  return label.id;
}

bool define(const Writing& writing, uint64_t label_id, const Schema& schema,
            std::string_view name) {
  ThreadState& thread = writing.thread();
  const uint16_t slot = slot_of(label_id);
  thread.slots[slot] = 0;
  RecordText text(writing.stream());
  text.add_field(schema.category);
  for (const Key& key : schema.keys) text.add_key(key.name, key.type);
  for (const Constant& constant : schema.constants) {
    text.add_field(constant.name);
    text.add_field(constant.value);
  }
  text.add(name);
  const std::array<uint64_t, 4> values = {static_cast<uint64_t>(schema.role), schema.traits,
                                          schema.keys.size(), schema.constants.size()};
  if (!text.finish(Op::kDefine, slot, values)) return false;
  thread.slots[slot] = ThreadState::slot_tag(label_id, thread.index_of(writing.stream()));
  return true;
}

bool write_arguments(Stream& stream, Arguments arguments) {
  std::array<uint64_t, wire::kMaxValues> values;       // NOLINT: filled as used
  std::array<const Argument*, wire::kMaxValues> kept;  // NOLINT: filled as used
  size_t count = 0;
  size_t room = wire::kMaxText;
  RecordText text(stream);
  for (const Argument& argument : arguments) {
    const bool is_text = argument.type == ValueType::kText;
    const size_t bytes = 2 + argument.key.size() + (is_text ? argument.text.size() : 0);
    if (count == values.size() || bytes > room) continue;
    room -= bytes;
    text.add_key(argument.key, argument.type);
    values[count] = is_text ? argument.text.size() : argument.value;
    kept[count++] = &argument;
  }
  for (const Argument* argument : std::span(kept).first(count)) {
    if (argument->type == ValueType::kText) text.add(argument->text);
  }
  if (count < arguments.size()) {
    if (const Connection* self = connection()) {
      self->header->dropped_arguments += arguments.size() - count;
    }
  }
  return text.finish(Op::kArguments, 0, {values.data(), count});
}

}  // namespace weft::probe
