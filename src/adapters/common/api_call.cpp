#include "adapters/common/api_call.hpp"

#include "probe/switches.hpp"

namespace weft::adapter {
namespace {

constexpr std::array<probe::Key, 1> kCallKeys = {{{"call", ValueType::kLinkOut}}};
constexpr std::array<probe::Key, 1> kErrorKeys = {{{"error", ValueType::kSigned}}};
constinit const probe::Label kEndFailed{
    {.role = Role::kEnd, .traits = kFailed, .keys = kErrorKeys}};

}  // namespace

void CallLabels::describe(std::string_view category, std::string_view name, CallKind call_kind) {
  kind = call_kind;
  const Traits traits = kApiCall | (kind == CallKind::kWait ? kWaits : 0);
  bare.schema = {.role = Role::kBegin, .traits = traits, .category = category};
  linked.schema = {Role::kBegin, traits | (kind == CallKind::kLaunch ? kLaunches : 0), category,
                   kCallKeys};
  blocking.schema = {Role::kBegin, traits | kWaits, category, kCallKeys};
  bare.name = linked.name = blocking.name = name;
}

ApiCall::ApiCall(probe::Lane lane, const CallLabels& labels, const probe::Label* work, bool blocks)
    : lane_(lane) {
  const wire::Settings* settings = probe::settings();
  const bool is_nested = probe::WorkClaim::is_held();
  if (work != nullptr) claim_.emplace();
  if (settings == nullptr ||
      (labels.kind == CallKind::kOther && settings->api_calls != wire::ApiCalls::kAll) ||
      !probe::is_recording()) {
    return;
  }
  records_work_ = work != nullptr && !is_nested && probe::category_is_on(*work);
  if (records_work_) link_ = probe::new_link();

  // The call below another runtime's adds nothing, unless it shows time that went into compiling.
  const bool is_wanted = settings->api_calls == wire::ApiCalls::kAll ||
                         (settings->api_calls == wire::ApiCalls::kWork &&
                          (!is_nested || labels.kind == CallKind::kCompile));
  is_recorded_ = is_wanted && probe::category_is_on(labels.bare);
  if (!is_recorded_) return;
  if (records_work_ || blocks) {
    if (link_ == 0) link_ = probe::new_link();
    probe::begin(lane, blocks ? labels.blocking : labels.linked, {&link_, 1});
  } else {
    probe::begin(lane, labels.bare, {});
  }
}

ApiCall::~ApiCall() {
  if (!is_recorded_) return;
  if (error_ != 0) {
    probe::end_with(lane_, kEndFailed, std::array{static_cast<uint64_t>(error_)});
  } else {
    probe::end(lane_, arguments_);
  }
}

}  // namespace weft::adapter
