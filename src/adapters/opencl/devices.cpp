#include "adapters/opencl/devices.hpp"

#include <unistd.h>

#include <map>
#include <mutex>
#include <vector>

#include "adapters/common/uuid.hpp"
#include "probe/runtimes.hpp"

namespace weft::opencl {
namespace {

constexpr cl_device_info kDeviceUuid = 0x106A;  // of cl_khr_device_uuid

// Where it is in its platform's list. A part of a device is in none.
std::optional<size_t> place_of(cl_device_id device, cl_platform_id platform) {
  std::array<cl_device_id, 256> all{};
  next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  const size_t place = std::ranges::find(all, device) - all.begin();
  return place < all.size() ? std::optional(place) : std::nullopt;
}

// What tells it from others across processes. Drivers for CPUs give all of theirs one UUID.
std::string identity_of(cl_device_id device, cl_platform_id platform,
                        const std::string& platform_name) {
  const auto uuid = info<adapter::Uuid>(next.clGetDeviceInfo, device, kDeviceUuid);
  const auto type = info<cl_device_type>(next.clGetDeviceInfo, device, CL_DEVICE_TYPE);
  const std::optional<size_t> place = place_of(device, platform);
  if (!place) return "";
  if (uuid != adapter::Uuid{} && (type & CL_DEVICE_TYPE_CPU) == 0) return adapter::uuid_text(uuid);
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::string(host.data()) + "/" + platform_name + "/" + std::to_string(*place);
}

void describe(cl_device_id device, uint32_t id) {
  const auto text = [&](cl_device_info what) {
    return text_info(next.clGetDeviceInfo, device, what);
  };
  const auto small = [&](cl_device_info what) {
    return uint64_t{info<cl_uint>(next.clGetDeviceInfo, device, what)};
  };
  const auto large = [&](cl_device_info what) {
    return std::to_string(info<cl_ulong>(next.clGetDeviceInfo, device, what));
  };
  auto* const platform = info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const std::string platform_name = text_info(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const std::vector<std::pair<std::string_view, std::string>> texts = {
      {"platform", platform_name},
      {"vendor", text(CL_DEVICE_VENDOR)},
      {"version", text(CL_DEVICE_VERSION)},
      {"driver", text(CL_DRIVER_VERSION)},
      {"compute_units", std::to_string(small(CL_DEVICE_MAX_COMPUTE_UNITS))},
      {"clock_hz", std::to_string(small(CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1'000'000)},
      {"memory_bytes", large(CL_DEVICE_GLOBAL_MEM_SIZE)},
      {"max_threads_per_block", large(CL_DEVICE_MAX_WORK_GROUP_SIZE)},
      {"max_shared_memory_per_block", large(CL_DEVICE_LOCAL_MEM_SIZE)},
  };
  std::vector<probe::Constant> properties;
  properties.reserve(texts.size());
  for (const auto& [name, value] : texts) properties.push_back({name, value});
  probe::describe_device(id, text(CL_DEVICE_NAME), identity_of(device, platform, platform_name),
                         properties);
}

}  // namespace

Device& device_of(cl_device_id handle) {
  static std::mutex mutex;
  static auto& devices = *new std::map<cl_device_id, Device>;
  const std::scoped_lock lock(mutex);
  const auto [found, added] = devices.try_emplace(handle);
  if (added) {
    found->second.id = probe::device_id(probe::Runtime::kOpenCl, devices.size() - 1);
    describe(handle, found->second.id);
  }
  return found->second;
}

}  // namespace weft::opencl
