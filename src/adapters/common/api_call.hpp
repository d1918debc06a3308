// The record of one call into a runtime, for adapters that are on the stack for all of it.
#pragma once

#include <optional>

#include "probe/runtimes.hpp"

namespace weft::adapter {

enum class CallKind : uint8_t {
  kOther,  // Getters and the like, which only --api all records.
  kLaunch,
  kSubmit,
  kAllocate,
  kCompile,
  kWait,
};

// It must not change once a call has used it.
struct CallLabels {
  void describe(std::string_view category, std::string_view name, CallKind call_kind);

  CallKind kind = CallKind::kOther;
  probe::Label linked;    // With an id, by which its work names it.
  probe::Label blocking;  // The same, for a call that waits if it is asked to.
  probe::Label bare;      // With no work in the trace.
};

// Decides once whether a call and its work are recorded, since the two must share their fate.
class ApiCall {
 public:
  // `work` is the label of what it sets off, if anything.
  ApiCall(probe::Lane lane, const CallLabels& labels, const probe::Label* work = nullptr,
          bool blocks = false);
  ApiCall(const ApiCall&) = delete;
  ApiCall& operator=(const ApiCall&) = delete;
  ~ApiCall();

  // False while paused, if its category is off, or if a runtime that made this call records it.
  [[nodiscard]] bool records_work() const { return records_work_; }
  [[nodiscard]] bool is_recorded() const { return is_recorded_; }
  [[nodiscard]] bool has_failed() const { return error_ != 0; }
  [[nodiscard]] uint64_t link() const { return link_; }

  // 0 is success.
  template <class Code>
  Code note_error(Code code) {
    error_ = static_cast<int64_t>(code);
    return code;
  }
  // For the call's end, if it succeeds. They must last until then.
  void note(probe::Arguments arguments) { arguments_ = arguments; }

 private:
  probe::Lane lane_;
  bool records_work_ = false;
  bool is_recorded_ = false;
  std::optional<probe::WorkClaim> claim_;
  uint64_t link_ = 0;
  int64_t error_ = 0;
  probe::Arguments arguments_;
};

}  // namespace weft::adapter
