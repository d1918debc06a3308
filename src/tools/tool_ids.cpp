#include "tools/tool_ids.hpp"

#include <utility>

#include "probe/guards.hpp"
#include "tools/pool.hpp"

namespace weft::tools {
namespace {

struct Pushed {
  uint64_t id;
  Pushed* below;
};
using Stacks = std::array<Pushed*, kMaxContexts>;

// Only a pointer, since a library that is loaded late gets little room of this kind, and other
// kinds are allocated on first use, which a signal handler can't afford.
__thread Stacks* stacks __attribute__((tls_model("initial-exec"))) = nullptr;
pthread_key_t stacks_key;

void free_stacks(void* /*stacks*/) {
  const probe::Undisturbed undisturbed;
  for (Pushed*& top : *stacks) {
    while (top != nullptr) deallocate(std::exchange(top, top->below));
  }
  deallocate(std::exchange(stacks, nullptr));
}

[[gnu::constructor]] void make_stacks_key() { pthread_key_create(&stacks_key, free_stacks); }

}  // namespace

bool push_tool_id(const Context& context, uint64_t id) {
  const probe::KeepErrno keep_errno;
  if (stacks == nullptr) {
    const probe::Undisturbed undisturbed;
    if (stacks == nullptr) stacks = create<Stacks>();  // unless a signal handler got here first
    pthread_setspecific(stacks_key, stacks);
  }
  auto* pushed = stacks != nullptr ? create<Pushed>() : nullptr;
  if (pushed == nullptr) return false;
  Pushed*& top = (*stacks)[context.index];
  *pushed = {id, top};
  std::atomic_signal_fence(std::memory_order_seq_cst);
  top = pushed;
  return true;
}

uint64_t pop_tool_id(const Context& context) {
  const uint64_t id = top_tool_id(context);
  if (stacks == nullptr) return id;
  if (Pushed*& top = (*stacks)[context.index]; top != nullptr) {
    deallocate(std::exchange(top, top->below));
  }
  return id;
}

uint64_t top_tool_id(const Context& context) {
  const Pushed* top = stacks != nullptr ? (*stacks)[context.index] : nullptr;
  return top != nullptr ? top->id : 0;
}

}  // namespace weft::tools
