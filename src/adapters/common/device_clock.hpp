#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

namespace weft::adapter {

// Where the host's other clocks stand against CLOCK_MONOTONIC at one moment.
struct HostClocks {
  static constexpr size_t kCount = 4;
  static HostClocks read();

  int64_t time = 0;
  std::array<int64_t, kCount> offsets{};  // What to add to each.
};

// Maps a device's nanoseconds onto CLOCK_MONOTONIC, though no runtime says what they count from. A
// command is stamped as queued during the call that submits it, and each such pair narrows that
// down.
//
// Many runtimes use one of the host's clocks, which is then followed exactly. For any other, the
// offset is the least that puts no command before its call. That errs toward early, so work is
// never seen to end after the wait for it.
class DeviceClock {
 public:
  // `queued` was stamped between the other two. `now` is a reading from after them.
  void learn(int64_t queued, int64_t call_began, int64_t call_returned, const HostClocks& now);

  // For a time after one that was learnt. The host's clocks drift apart, so it takes a reading from
  // before the command's call too.
  [[nodiscard]] int64_t to_host(int64_t time, const HostClocks& then, const HostClocks& now) const;

 private:
  std::bitset<HostClocks::kCount> ruled_out_;
  struct Bound {
    int64_t offset;
    int64_t time;
  };
  std::optional<Bound> least_;
};

}  // namespace weft::adapter
