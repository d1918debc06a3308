// The calls that give a device work. Each gets an event, whether or not the program asked for one.
#include "adapters/opencl/calls.hpp"
#include "adapters/opencl/queues.hpp"
#include "wire/ticks.hpp"

namespace weft::opencl {
namespace {

using enum ValueType;
using adapter::kLaunchKey;
using adapter::kSinceQueuedKey;
using adapter::kSinceSubmittedKey;
using probe::Key;
using probe::Label;
using Command = adapter::PendingWork::Command;

// A block's sizes are 0 where the driver chooses them.
constexpr auto kKernelKeys = std::to_array<Key>({kLaunchKey,
                                                 {"global_x", kUnsigned},
                                                 {"global_y", kUnsigned},
                                                 {"global_z", kUnsigned},
                                                 {"block_x", kUnsigned},
                                                 {"block_y", kUnsigned},
                                                 {"block_z", kUnsigned},
                                                 kSinceQueuedKey,
                                                 kSinceSubmittedKey});
constexpr auto kTransferKeys =
    std::to_array<Key>({kLaunchKey, {"bytes", kBytes}, kSinceQueuedKey, kSinceSubmittedKey});
constexpr auto kPlainKeys = std::to_array<Key>({kLaunchKey, kSinceQueuedKey, kSinceSubmittedKey});

constexpr auto kDirections = std::to_array<probe::Constant>({{"direction", "HtoD"},
                                                             {"direction", "DtoH"},
                                                             {"direction", "DtoD"},
                                                             {"direction", "unknown"}});
constexpr probe::Schema copy_in(size_t direction) {
  return {Role::kSpan, kTransfer, "copy", kTransferKeys, {&kDirections[direction], 1}};
}

constinit const Label kKernel{{Role::kSpan, kSymbol, "kernel", kKernelKeys}, "unnamed"};
constinit const Label kNative{{Role::kSpan, 0, "kernel", kPlainKeys}, "native kernel"};
constinit const Label kWrite{copy_in(0), "copy HtoD"};
constinit const Label kRead{copy_in(1), "copy DtoH"};
constinit const Label kCopy{copy_in(2), "copy DtoD"};
constinit const Label kSharedCopy{copy_in(3), "copy shared"};
constinit const Label kFill{{Role::kSpan, 0, "memset", kTransferKeys}, "fill"};
// Whether these move anything is up to the driver, so they have no direction and no bandwidth.
constinit const Label kMap{{Role::kSpan, kTransfer, "copy", kTransferKeys}, "map"};
constinit const Label kUnmap{{Role::kSpan, kTransfer, "copy", kPlainKeys}, "unmap"};
constinit const Label kMigrate{{Role::kSpan, kTransfer, "copy", kPlainKeys}, "migrate"};

constexpr size_t kNeverBlocks = 0;

// `kBlocking` is the place of its cl_bool. `describe(command, parameters after the queue...)` is
// called only once the call has succeeded, so that what those point to is known to be valid.
template <auto kEntry, const Label& kWork, size_t kBlocking = kNeverBlocks, class Describe>
void hook_command(Dispatch& table, Describe /*describe*/) {
  hook<kEntry>(table, [](cl_command_queue handle, auto... given) {
    std::tuple parameters(given...);
    bool blocks = false;
    if constexpr (kBlocking != kNeverBlocks)
      blocks = std::get<kBlocking - 1>(parameters) != CL_FALSE;
    ApiCall call = begin_call<kEntry>(&kWork, blocks);
    const auto enqueue = [&](auto... rest) { return call_next<kEntry>(call, handle, rest...); };
    const auto queue = call.records_work() ? queue_of(handle) : std::nullopt;
    if (!queue) return enqueue(given...);

    cl_event own = nullptr;
    cl_event*& event = std::get<cl_event*>(parameters);
    if (event == nullptr) event = &own;
    Command command{.queue = *queue, .label = &kWork, .values = {call.link()}};
    command.call_began = wire::read_clock(CLOCK_MONOTONIC);
    const auto result = std::apply(enqueue, parameters);
    command.call_returned = wire::read_clock(CLOCK_MONOTONIC);
    if (call.has_failed() || *event == nullptr) return result;

    if (event != &own) next.clRetainEvent(*event);
    command.event = *event;
    Describe()(command, given...);
    pending_work().add(std::move(command));
    if (blocks) pending_work().after_wait();
    return result;
  });
}

void name_after(Command& command, cl_kernel kernel) {
  std::array<char, 256> name;  // NOLINT: filled as used
  const bool fits = next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(),
                                         nullptr) == CL_SUCCESS;
  command.name =
      fits ? name.data() : text_info(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
}

uint64_t bytes_in(const size_t* region, cl_mem image = nullptr) {
  const size_t element =
      image != nullptr ? info<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) : 1;
  return element * region[0] * region[1] * region[2];
}

// The places of parameters count from 1, after the queue.
template <size_t kSize>
constexpr auto kBytesAt = [](Command& command, auto... given) {
  command.values[1] = std::get<kSize - 1>(std::tuple(given...));
};
template <size_t kRegion, size_t kImage = 0>
constexpr auto kRegionAt = [](Command& command, auto... given) {
  const std::tuple parameters(cl_mem{}, given...);
  command.values[1] = bytes_in(std::get<kRegion>(parameters), std::get<kImage>(parameters));
};
constexpr auto kNothingMore = [](Command&, auto...) {};

}  // namespace

void hook_commands(Dispatch& table) {
  using D = Dispatch;
  hook_command<&D::clEnqueueNDRangeKernel, kKernel>(
      table, [](Command& command, cl_kernel kernel, cl_uint dimensions, const size_t* /*offset*/,
                const size_t* global, const size_t* block, auto...) {
        name_after(command, kernel);
        for (size_t axis = 0; axis < 3; ++axis) {
          command.values[1 + axis] = global == nullptr ? 0 : axis < dimensions ? global[axis] : 1;
          command.values[4 + axis] = block == nullptr ? 0 : axis < dimensions ? block[axis] : 1;
        }
      });
  hook_command<&D::clEnqueueTask, kKernel>(table, [](Command& command, cl_kernel kernel, auto...) {
    name_after(command, kernel);
    std::fill_n(&command.values[1], 6, 1);
  });
  hook_command<&D::clEnqueueNativeKernel, kNative>(table, kNothingMore);

  hook_command<&D::clEnqueueWriteBuffer, kWrite, 2>(table, kBytesAt<4>);
  hook_command<&D::clEnqueueWriteBufferRect, kWrite, 2>(table, kRegionAt<5>);
  hook_command<&D::clEnqueueWriteImage, kWrite, 2>(table, kRegionAt<4, 1>);
  hook_command<&D::clEnqueueReadBuffer, kRead, 2>(table, kBytesAt<4>);
  hook_command<&D::clEnqueueReadBufferRect, kRead, 2>(table, kRegionAt<5>);
  hook_command<&D::clEnqueueReadImage, kRead, 2>(table, kRegionAt<4, 1>);
  hook_command<&D::clEnqueueCopyBuffer, kCopy>(table, kBytesAt<5>);
  hook_command<&D::clEnqueueCopyBufferRect, kCopy>(table, kRegionAt<5>);
  hook_command<&D::clEnqueueCopyImage, kCopy>(table, kRegionAt<5, 1>);
  hook_command<&D::clEnqueueCopyImageToBuffer, kCopy>(table, kRegionAt<4, 1>);
  hook_command<&D::clEnqueueCopyBufferToImage, kCopy>(table, kRegionAt<5, 2>);
  hook_command<&D::clEnqueueSVMMemcpy, kSharedCopy, 1>(table, kBytesAt<4>);

  hook_command<&D::clEnqueueFillBuffer, kFill>(table, kBytesAt<5>);
  hook_command<&D::clEnqueueFillImage, kFill>(table, kRegionAt<4, 1>);
  hook_command<&D::clEnqueueSVMMemFill, kFill>(table, kBytesAt<4>);

  hook_command<&D::clEnqueueMapBuffer, kMap, 2>(table, kBytesAt<5>);
  hook_command<&D::clEnqueueMapImage, kMap, 2>(table, kRegionAt<5, 1>);
  hook_command<&D::clEnqueueSVMMap, kMap, 1>(table, kBytesAt<4>);
  hook_command<&D::clEnqueueUnmapMemObject, kUnmap>(table, kNothingMore);
  hook_command<&D::clEnqueueSVMUnmap, kUnmap>(table, kNothingMore);
  hook_command<&D::clEnqueueMigrateMemObjects, kMigrate>(table, kNothingMore);
  hook_command<&D::clEnqueueSVMMigrateMem, kMigrate>(table, kNothingMore);
}

}  // namespace weft::opencl
