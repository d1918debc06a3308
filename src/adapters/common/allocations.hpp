#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "probe/probe.hpp"

namespace weft::adapter {

// Marks allocations, and the frees of those alone: paused or not, so that none looks like a leak.
class Allocations {
 public:
  // For an ApiCall to decide by.
  static const probe::Label& label();

  // `kind` is such as "device" or "pinned", and must last. `device` may be SpanPlace::kHost.
  void allocated(uint64_t link, uint64_t device, std::string_view kind, const void* address,
                 uint64_t bytes);
  // `link` is 0 if no call in the trace frees it.
  void freed(uint64_t link, const void* address);

 private:
  struct Allocation {
    uint64_t device;
    std::string_view kind;
    uint64_t bytes;
  };
  static void mark(std::string verb, uint64_t link, const void* address,
                   const Allocation& allocation);

  std::mutex mutex_;
  std::unordered_map<const void*, Allocation> live_;
};

}  // namespace weft::adapter
