#include "tools/buffer.hpp"

#include "tools/pool.hpp"

namespace weft::tools {

void Buffer::add(Item* item) {
  const bool is_record = item->retired_id == 0;
  const auto bytes = static_cast<int64_t>(footprint(item));
  item->next = newest_.load(std::memory_order_relaxed);
  while (!newest_.compare_exchange_weak(item->next, item)) {
  }
  if (is_record) ++records_;
  bytes_ += bytes;
}

void Buffer::collect() {
  for (Item* item = newest_.exchange(nullptr); item != nullptr;) {
    item = std::exchange(item->next, std::exchange(collected_, item));
  }
}

bool Buffer::deliver_batch(const Context& context) {
  const weft_tool_options& options = context.options;
  if (batch_ == nullptr) {
    batch_ = static_cast<const weft_tool_record**>(allocate(options.watermark * sizeof(void*)));
  }
  const weft_tool_record* single = nullptr;  // Without memory, batches of one will do.
  const std::span batch(batch_ != nullptr ? batch_ : &single,
                        batch_ != nullptr ? options.watermark : 1);

  size_t count = 0;
  Item* rest = collected_;
  for (; rest != nullptr && (count < batch.size() || rest->retired_id != 0); rest = rest->next) {
    if (rest->retired_id == 0) batch[count++] = &static_cast<Parcel*>(rest)->record;
  }
  const uint64_t dropped = dropped_.exchange(0);
  if (count > 0 || dropped > 0) options.on_records(options.data, batch.data(), count, dropped);

  int64_t bytes = 0;
  while (collected_ != rest) {
    Item* item = std::exchange(collected_, collected_->next);
    if (item->retired_id != 0) options.on_retire(options.data, item->retired_id);
    bytes += static_cast<int64_t>(footprint(item));
    deallocate(item);
  }
  records_ -= static_cast<int64_t>(count);
  bytes_ -= bytes;
  return collected_ != nullptr;
}

}  // namespace weft::tools
