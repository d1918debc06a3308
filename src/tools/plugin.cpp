// Loads the tools, and joins them to the probe.
#include <sys/mman.h>

#include <cstdlib>

#include "base/problem_kinds.hpp"
#include "probe/guards.hpp"
#include "probe/runtimes.hpp"
#include "tools/catalogue.hpp"
#include "tools/pool.hpp"
#include "tools/session.hpp"
#include "tools/tool_ids.hpp"
#include "wire/text.hpp"
#include "wire/tool_library.hpp"

namespace weft::tools {
namespace {

using probe::Seen;

constexpr uint64_t kPatienceMillis = 10'000;

constinit Roster the_roster;
// While this thread is inside a tool's WEFT_TOOL, where the reason goes if a context is refused.
__thread const char** set_up_failure __attribute__((tls_model("initial-exec"))) = nullptr;

// Null until the tools are set up. What it points to is wiped by a fork, even a raw one, so that
// the child makes a session of its own.
std::atomic<std::atomic<Session*>*> current = nullptr;

[[gnu::cold]] Session* new_session() {
  const probe::Undisturbed undisturbed;
  const wire::Settings* settings = probe::settings();
  void* memory = settings != nullptr ? allocate(sizeof(Session)) : nullptr;
  if (memory == nullptr) return nullptr;
  auto* made = new (memory) Session(the_roster, settings->first_unique_id, kPatienceMillis);
  Session* earlier = nullptr;
  return made->is_usable() && current.load()->compare_exchange_strong(earlier, made) ? made
                                                                                     : earlier;
}

Session* session() {
  const std::atomic<Session*>* place = current;
  if (place == nullptr) return nullptr;
  Session* known = *place;
  return known != nullptr ? known : new_session();
}

// Calls that function of the session, if there is one.
template <auto function>
constexpr auto kToSession = []<class... Arguments>(Arguments&&... arguments) {
  if (Session* self = session()) (self->*function)(arguments...);
};

uint64_t key_of(std::string_view name) {
  return std::hash<std::string_view>()(name) | uint64_t{1} << 63;  // No range's id has that bit.
}

// An exec can fail, and one that a shell tries should not cost it its tools.
bool finish_abruptly() {
  Session* self = session();
  if (self == nullptr || !self->is_in_use()) return false;
  self->finish(false);
  return true;
}

constinit const probe::Observer kObserver = {
    .begin = [](const Seen& event) -> void* {
      Session* self = session();
      return self != nullptr ? self->begin(event) : nullptr;
    },
    .end = [](void* call,
              const Seen* how) { kToSession<&Session::end>(*static_cast<Call*>(call), how); },
    .mark = [](const Seen& event) { kToSession<&Session::mark>(event); },
    .start = [](uint64_t id, const Seen& event) { kToSession<&Session::start>(id, &event); },
    .stop = [](uint64_t id, const Seen& how) { kToSession<&Session::stop>(id, how); },
    .start_named = [](std::string_view name,
                      const Seen* event) { kToSession<&Session::start>(key_of(name), event); },
    .stop_named = [](std::string_view name) { kToSession<&Session::stop>(key_of(name), Seen{}); },
    .span = [](const Seen& event,
               const wire::SpanPlace& place) { kToSession<&Session::span>(event, place); },
    .work_delivered = [](uint64_t time) { kToSession<&Session::work_delivered>(time); },
    .device = add_device,
    .finish = finish_abruptly,
};

Context* new_context(const weft_tool_options* options) {
  if (set_up_failure == nullptr) {
    probe::report_problem(problem::kToolFailures, 1, "new_context was called outside WEFT_TOOL");
    return nullptr;
  }
  Context* added = nullptr;
  const char* failure =
      options != nullptr ? the_roster.add_context(*options, added) : "a context has no options";
  if (failure != nullptr) *set_up_failure = failure;
  return added;
}

constinit const weft_tool_api kApi = {
    .version = WEFT_TOOL_VERSION,
    .new_context = new_context,
    .start =
        [](Context* context) {
          if (context != nullptr) the_roster.set_started(*context, true);
        },
    .stop =
        [](Context* context) {
          if (context != nullptr) the_roster.set_started(*context, false);
        },
    .flush =
        [](Context* context, uint32_t device_millis) {
          Session* self = context != nullptr ? session() : nullptr;
          return static_cast<int>(self == nullptr || self->flush(*context, device_millis));
        },
    .push_id =
        [](Context* context, uint64_t id) {
          return static_cast<int>(context != nullptr && push_tool_id(*context, id));
        },
    .pop_id = [](Context* context) { return context != nullptr ? pop_tool_id(*context) : 0; },
    .operation = operation,
    .find_operation =
        [](const char* category, const char* name) {
          return category != nullptr && name != nullptr ? find_operation(category, name) : nullptr;
        },
    .device = device,
};

void load(const char* path) {
  const wire::ToolLibrary library = wire::open_tool(path);
  const char* failure = library.failure;
  if (failure == nullptr) {
    the_roster.add_tool(path);
    set_up_failure = &failure;
    const char* own_failure = library.set_up(&kApi);
    set_up_failure = nullptr;
    if (failure == nullptr) failure = own_failure;
    if (failure == nullptr) return;
    the_roster.dismiss_tool();
  }
  wire::ShortText detail;
  probe::report_problem(problem::kToolFailures, 1, wire::join(detail, {path, ": ", failure}));
}

void finish_at_exit() {
  // An adapter's own handler has run by now, unless its runtime started before main().
  probe::give_last_chance();
  kToSession<&Session::finish>(true);
}

void start_in_child() {
  *current = nullptr;  // The kernel has done so already, unless it lacks MADV_WIPEONFORK.
  session();
}

}  // namespace

// The probe calls this once, if the settings name tools.
extern "C" WEFT_EXPORT void weft_load_tools() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const wire::Settings* settings = probe::settings();
  if (page == MAP_FAILED || settings == nullptr) return;
  madvise(page, 1, MADV_WIPEONFORK);
  probe::observe(kObserver);  // A tool that starts a runtime would otherwise miss its devices.

  static auto paths = settings->tools;  // The settings can be lost with the collector.
  paths.back() = '\0';
  for (const char* path = paths.data(); path < &paths.back() && *path != '\0';
       path += std::strlen(path) + 1) {
    load(path);
  }
  current = new (page) std::atomic<Session*>;
  if (Session* self = session()) self->watch_windows();
  pthread_atfork(nullptr, nullptr, start_in_child);
  std::ignore = std::atexit(finish_at_exit);
  std::ignore = std::at_quick_exit(finish_at_exit);
}

}  // namespace weft::tools
