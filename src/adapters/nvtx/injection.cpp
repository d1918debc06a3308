// NVTX is compiled into each library that uses it. On its first call, each copy loads the library
// that NVTX_INJECTION64_PATH names and lets it fill in tables of functions.
#include <pthread.h>

#include "adapters/nvtx/abi.hpp"
#include "adapters/nvtx/domain.hpp"
#include "adapters/nvtx/name.hpp"
#include "adapters/nvtx/payload_decoder.hpp"
#include "adapters/nvtx/payload_types.hpp"
#include "adapters/nvtx/registry.hpp"
#include "probe/intern.hpp"
#include "probe/quick.hpp"

namespace weft::nvtx {
namespace {

constinit Domain default_domain("user");

Domain& domain_or_default(Domain* domain) { return domain != nullptr ? *domain : default_domain; }

// What can be done with a name.
struct Mark {
  static void record(const Domain& domain, const Labels& labels, std::string_view name,
                     probe::Arguments arguments = {}) {
    probe::mark_named(domain.lane(), labels.mark, name, arguments);
  }
};
struct Push {
  static int record(const Domain& domain, const Labels& labels, std::string_view name,
                    probe::Arguments arguments = {}) {
    return probe::begin_named(domain.lane(), labels.range, name, arguments);
  }
};
struct Start {
  static uint64_t record(const Domain& /*domain*/, const Labels& labels, std::string_view name,
                         probe::Arguments arguments = {}) {
    return probe::start_named(labels.span, name, arguments);
  }
};

// The ways to give one.
template <class Action, class Char>
auto with_text(const Char* text) {
  return Action::record(default_domain, default_domain.labels(0), Name<Char>(text).text());
}

// Calls `use` with the message.
template <class Use>
auto with_message(const EventAttributes& attributes, Use use) {
  const void* message = attributes.message;
  switch (message != nullptr ? attributes.message_type : MessageType::kNone) {
    case MessageType::kAscii:
      return use(static_cast<const char*>(message));
    case MessageType::kWide:
      return use(Name<wchar_t>(static_cast<const wchar_t*>(message)).text());
    case MessageType::kRegistered:
      return use(static_cast<const probe::Interned*>(message)->text);
    default:
      return use("");
  }
}

// What payloads give takes precedence over the other attributes.
template <class Action>
auto record_decoded(const Domain& domain, const DecodedPayloads& decoded, uint32_t category,
                    std::string_view name) {
  return Action::record(domain, domain.labels(decoded.category.value_or(category)),
                        decoded.message.value_or(name), decoded.arguments());
}

// Out of line, so that events with no payload go without its large stack frame.
template <class Action>
[[gnu::noinline]] auto with_attached_payload(const Domain& domain,
                                             const EventAttributes& attributes) {
  DecodedPayloads decoded;
  decode_attached(&domain, attributes, decoded);
  return with_message(attributes, [&](std::string_view name) {
    return record_decoded<Action>(domain, decoded, attributes.category, name);
  });
}

template <class Action>
auto in_domain(Domain* handle, const EventAttributes* attributes) {
  const Domain& domain = domain_or_default(handle);
  if (attributes == nullptr) return Action::record(domain, domain.labels(0), "");
  if (attributes->payload_type != PayloadType::kNone) {
    return with_attached_payload<Action>(domain, *attributes);
  }
  return with_message(*attributes, [&](std::string_view name) {
    return Action::record(domain, domain.labels(attributes->category), name);
  });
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

template <class Action>
auto with_payloads(Domain* handle, const PayloadData* payloads, size_t count) {
  const Domain& domain = domain_or_default(handle);
  DecodedPayloads decoded;
  decode(&domain, payloads, count, decoded);
  return record_decoded<Action>(domain, decoded, 0, "(unnamed)");
}

// A range has its name by now, so a message at its end is one more argument.
probe::Arguments arguments_of_end(const Domain& domain, const PayloadData* payloads, size_t count,
                                  DecodedPayloads& decoded) {
  decode(&domain, payloads, count, decoded);
  if (decoded.message) decoded.add({"message", ValueType::kText, 0, *decoded.message});
  return decoded.arguments();
}

int pop_with_payloads(Domain* handle, const PayloadData* payloads, size_t count) {
  const Domain& domain = domain_or_default(handle);
  DecodedPayloads decoded;
  return probe::end(domain.lane(), arguments_of_end(domain, payloads, count, decoded));
}

void stop_with_payloads(Domain* handle, uint64_t id, const PayloadData* payloads, size_t count) {
  DecodedPayloads decoded;
  probe::stop(id, arguments_of_end(domain_or_default(handle), payloads, count, decoded));
}

template <class Description>
uint64_t register_in_domain(Domain* handle, const Description* description) {
  return description != nullptr ? register_type(&domain_or_default(handle), *description) : 0;
}

template <class Char>
Domain* create_domain(const Char* name) {
  return Domain::named(Name<Char>(name).text());
}

template <class Char>
const probe::Interned* register_string_in_domain(Domain* /*domain*/, const Char* text) {
  return register_string(Name<Char>(text).text());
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
      .set(DomainCall::kRegisterStringA, &register_string_in_domain<char>)
      .set(DomainCall::kRegisterStringW, &register_string_in_domain<wchar_t>)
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
  set(PayloadCall::kRegisterSchema, &register_in_domain<SchemaDescription>);
  set(PayloadCall::kRegisterEnum, &register_in_domain<EnumDescription>);
  set(PayloadCall::kMark, &with_payloads<Mark>);
  set(PayloadCall::kRangePush, &with_payloads<Push>);
  set(PayloadCall::kRangePop, &pop_with_payloads);
  set(PayloadCall::kRangeStart, &with_payloads<Start>);
  set(PayloadCall::kRangeEnd, &stop_with_payloads);
  return 1;
}

}  // namespace weft::nvtx
