#include "adapters/common/allocations.hpp"

#include "wire/ticks.hpp"

namespace weft::adapter {
namespace {

constexpr auto kKeys = std::to_array<probe::Key>({{"launch", ValueType::kLinkIn},
                                                  {"bytes", ValueType::kBytes},
                                                  {"address", ValueType::kAddress}});
constinit const probe::Label kLinked{{Role::kMark, 0, "alloc", kKeys}};
constinit const probe::Label kUnlinked{{Role::kMark, 0, "alloc", std::span(kKeys).subspan(1)}};

}  // namespace

const probe::Label& Allocations::label() { return kLinked; }

void Allocations::allocated(uint64_t link, uint64_t device, std::string_view kind,
                            const void* address, uint64_t bytes) {
  const Allocation allocation{device, kind, bytes};
  mark("allocate ", link, address, allocation);
  const std::scoped_lock lock(mutex_);
  live_[address] = allocation;
}

void Allocations::freed(uint64_t link, const void* address) {
  std::unique_lock lock(mutex_);
  const auto found = live_.extract(address);
  lock.unlock();
  if (found) mark("free ", link, address, found.mapped());
}

void Allocations::mark(std::string verb, uint64_t link, const void* address,
                       const Allocation& allocation) {
  const uint64_t time = wire::read_clock(CLOCK_MONOTONIC);
  const std::array<uint64_t, kKeys.size()> values = {link, allocation.bytes,
                                                     reinterpret_cast<uintptr_t>(address)};
  const probe::Label& label = link != 0 ? kLinked : kUnlinked;
  probe::span(label,
              {allocation.device, wire::SpanPlace::kMemory, wire::Clock::kMonotonic, time, time},
              std::span(values).last(label.schema.keys.size()), verb.append(allocation.kind));
}

}  // namespace weft::adapter
