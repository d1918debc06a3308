// Records OpenCL's calls. A hook is made from the type of its entry in the dispatch table.
#pragma once

#include <tuple>

#include "adapters/common/api_call.hpp"
#include "adapters/opencl/runtime.hpp"

namespace weft::opencl {

using adapter::ApiCall;

inline probe::Lane lane{};

template <auto kEntry>
inline constinit adapter::CallLabels labels_of{};

template <auto kEntry>
ApiCall begin_call(const probe::Label* work = nullptr, bool blocks = false) {
  return {lane, labels_of<kEntry>, work, blocks};
}

// Calls the next definition, and notes its error wherever that function gives it.
template <auto kEntry, class... Parameters>
auto call_next(ApiCall& call, Parameters... given) {
  using Result = decltype((next.*kEntry)(given...));
  if constexpr (std::is_same_v<Result, cl_int>) {
    return call.note_error((next.*kEntry)(given...));
  } else if constexpr ((std::is_same_v<Parameters, cl_int*> || ...)) {
    cl_int own = CL_SUCCESS;
    std::tuple parameters(given...);
    cl_int*& error = std::get<sizeof...(given) - 1>(parameters);
    if (error == nullptr) error = &own;
    const Result result = std::apply(next.*kEntry, parameters);
    call.note_error(*error);
    return result;
  } else {
    return (next.*kEntry)(given...);
  }
}

// For a hook that does nothing else.
template <auto kEntry, class... Parameters>
auto record_call(Parameters... given) {
  ApiCall call = begin_call<kEntry>();
  return call_next<kEntry>(call, given...);
}

// Puts a generic lambda in the table that the loader is given.
template <auto kEntry, class Hook>
void hook(Dispatch& table, Hook /*hook*/) {
  if (next.*kEntry == nullptr) return;
  table.*kEntry = []<class Result, class... Parameters>(Result (*)(Parameters...)) {
    return +[](Parameters... given) -> Result { return Hook()(given...); };
  }(next.*kEntry);
}

// The parts of the adapter, each of which hooks its own functions.
void hook_queues(Dispatch& table);
void hook_commands(Dispatch& table);
void hook_memory(Dispatch& table);

}  // namespace weft::opencl
