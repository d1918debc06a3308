// NVTX is compiled into each library that uses it. On its first call, each copy loads the library
// that NVTX_INJECTION64_PATH names and lets it fill in tables of functions.
#include <pthread.h>

#include "adapters/nvtx/abi.hpp"
#include "adapters/nvtx/domain.hpp"
#include "adapters/nvtx/name.hpp"
#include "probe/intern.hpp"
#include "probe/quick.hpp"

namespace weft::nvtx {
namespace {

constinit Domain default_domain("user");

Domain& domain_or_default(Domain* domain) { return domain != nullptr ? *domain : default_domain; }

// What can be done with a name.
struct Mark {
  static void record(const Domain& domain, const Labels& labels, std::string_view name) {
    probe::mark_named(domain.lane(), labels.mark, name);
  }
};
struct Push {
  static int record(const Domain& domain, const Labels& labels, std::string_view name) {
    return probe::begin_named(domain.lane(), labels.range, name);
  }
};
struct Start {
  static uint64_t record(const Domain& /*domain*/, const Labels& labels, std::string_view name) {
    return probe::start_named(labels.span, name);
  }
};

// The ways to give one.
template <class Action, class Char>
auto with_text(const Char* text) {
  return Action::record(default_domain, default_domain.labels(0), Name<Char>(text).text());
}

template <class Action>
auto in_domain(Domain* handle, const EventAttributes* attributes) {
  const Domain& domain = domain_or_default(handle);
  if (attributes == nullptr || attributes->message == nullptr) {
    return Action::record(domain, domain.labels(0), "");
  }
  const Labels& labels = domain.labels(attributes->category);
  const void* message = attributes->message;
  switch (attributes->message_type) {
    case MessageType::kAscii:
      return Action::record(domain, labels, static_cast<const char*>(message));
    case MessageType::kWide:
      return Action::record(domain, labels,
                            Name<wchar_t>(static_cast<const wchar_t*>(message)).text());
    case MessageType::kRegistered:
      return Action::record(domain, labels, static_cast<const probe::Interned*>(message)->text);
    default:
      return Action::record(domain, labels, "");
  }
}

template <class Action>
auto with_attributes(const EventAttributes* attributes) {
  return in_domain<Action>(nullptr, attributes);
}

int push(const char* name) {
  return probe::quick::push(default_domain.lane(), default_domain.labels(0).range, name);
}
int pop() { return probe::quick::pop(default_domain.lane()); }
int pop_in_domain(Domain* domain) { return probe::quick::pop(domain_or_default(domain).lane()); }
void stop(uint64_t id) { probe::stop(id); }
void stop_in_domain(Domain* /*domain*/, uint64_t id) { probe::stop(id); }

// Payloads are not decoded, but their ranges must be there: NCCL, for one, pushes the plain way and
// pops with a payload.
template <class Action>
auto with_payloads(Domain* handle, const void* /*payloads*/, size_t /*count*/) {
  const Domain& domain = domain_or_default(handle);
  return Action::record(domain, domain.labels(0), "(named by a payload)");
}
int pop_with_payloads(Domain* domain, const void* /*payloads*/, size_t /*count*/) {
  return pop_in_domain(domain);
}
void stop_with_payloads(Domain* /*domain*/, uint64_t id, const void* /*payloads*/,
                        size_t /*count*/) {
  probe::stop(id);
}

template <class Char>
Domain* create_domain(const Char* name) {
  return Domain::named(Name<Char>(name).text());
}

template <class Char>
probe::Interned* register_string(Domain* /*domain*/, const Char* text) {
  return probe::intern(Name<Char>(text).text());
}

template <class Char>
void name_category_in_domain(Domain* domain, uint32_t category, const Char* name) {
  domain_or_default(domain).name_category(category, Name<Char>(name).text());
}

template <class Char>
void name_category(uint32_t category, const Char* name) {
  name_category_in_domain(nullptr, category, name);
}

template <class Char>
void name_thread(uint32_t tid, const Char* name) {
  // Programs also pass pthread_self(), cut to 32 bits, though NVTX asks for the kernel's id.
  const bool is_self = tid == static_cast<uint32_t>(pthread_self());
  probe::name_thread(is_self ? probe::kThisThread : tid, Name<Char>(name).text());
}

template <class Char>
void name_stream(void* stream, const Char* name) {
  if (const probe::StreamNamer namer = probe::stream_namer())
    namer(stream, Name<Char>(name).text());
}

template <class Call>
class Table {
 public:
  Table(const CallbackTables& tables, Module module) {
    if (tables.get(module, &entries_, &last_) == 0) entries_ = nullptr;
  }

  template <class Signature>
  Table& set(Call call, Signature* function) {
    const auto index = static_cast<unsigned>(call);
    if (entries_ != nullptr && index <= last_ && entries_[index] != nullptr) {
      *entries_[index] = reinterpret_cast<Function>(function);
    }
    return *this;
  }

 private:
  Function** entries_ = nullptr;
  unsigned last_ = 0;
};

void fill(const CallbackTables& tables) {
  Table<CoreCall>(tables, Module::kCore)
      .set(CoreCall::kMarkEx, &with_attributes<Mark>)
      .set(CoreCall::kMarkA, &with_text<Mark, char>)
      .set(CoreCall::kMarkW, &with_text<Mark, wchar_t>)
      .set(CoreCall::kRangeStartEx, &with_attributes<Start>)
      .set(CoreCall::kRangeStartA, &with_text<Start, char>)
      .set(CoreCall::kRangeStartW, &with_text<Start, wchar_t>)
      .set(CoreCall::kRangeEnd, &stop)
      .set(CoreCall::kRangePushEx, &with_attributes<Push>)
      .set(CoreCall::kRangePushA, &push)
      .set(CoreCall::kRangePushW, &with_text<Push, wchar_t>)
      .set(CoreCall::kRangePop, &pop)
      .set(CoreCall::kNameCategoryA, &name_category<char>)
      .set(CoreCall::kNameCategoryW, &name_category<wchar_t>)
      .set(CoreCall::kNameOsThreadA, &name_thread<char>)
      .set(CoreCall::kNameOsThreadW, &name_thread<wchar_t>);
  Table<DomainCall>(tables, Module::kDomains)
      .set(DomainCall::kMarkEx, &in_domain<Mark>)
      .set(DomainCall::kRangeStartEx, &in_domain<Start>)
      .set(DomainCall::kRangeEnd, &stop_in_domain)
      .set(DomainCall::kRangePushEx, &in_domain<Push>)
      .set(DomainCall::kRangePop, &pop_in_domain)
      .set(DomainCall::kNameCategoryA, &name_category_in_domain<char>)
      .set(DomainCall::kNameCategoryW, &name_category_in_domain<wchar_t>)
      .set(DomainCall::kRegisterStringA, &register_string<char>)
      .set(DomainCall::kRegisterStringW, &register_string<wchar_t>)
      .set(DomainCall::kCreateA, &create_domain<char>)
      .set(DomainCall::kCreateW, &create_domain<wchar_t>);
  Table<CudaDriverCall>(tables, Module::kCudaDriver)
      .set(CudaDriverCall::kNameStreamA, &name_stream<char>)
      .set(CudaDriverCall::kNameStreamW, &name_stream<wchar_t>);
  Table<CudaRuntimeCall>(tables, Module::kCudaRuntime)
      .set(CudaRuntimeCall::kNameStreamA, &name_stream<char>)
      .set(CudaRuntimeCall::kNameStreamW, &name_stream<wchar_t>);
}

}  // namespace

// Returning 0 makes that copy of NVTX do nothing, as without a tool.
extern "C" WEFT_EXPORT int InitializeInjectionNvtx2(GetExportTable get_export_table) {
  const auto* tables =
      static_cast<const CallbackTables*>(get_export_table(CallbackTables::kExportId));
  if (tables == nullptr || probe::settings() == nullptr) return 0;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { default_domain.add_lane("NVTX"); });
  fill(*tables);
  return 1;
}

// NVTX calls this after the one above, on the first use of an extension.
extern "C" WEFT_EXPORT int InitializeInjectionNvtxExtension(const Extension* extension) {
  if (probe::settings() == nullptr) return 0;
  if (extension->module != Extension::kPayloads || extension->segment_count == 0) return 1;
  const auto set = [&segment = extension->segments[0]](PayloadCall call, auto* function) {
    const auto slot = static_cast<size_t>(call);
    if (slot < segment.slot_count) segment.slots[slot] = reinterpret_cast<Function>(function);
  };
  set(PayloadCall::kMark, &with_payloads<Mark>);
  set(PayloadCall::kRangePush, &with_payloads<Push>);
  set(PayloadCall::kRangePop, &pop_with_payloads);
  set(PayloadCall::kRangeStart, &with_payloads<Start>);
  set(PayloadCall::kRangeEnd, &stop_with_payloads);
  return 1;
}

}  // namespace weft::nvtx
