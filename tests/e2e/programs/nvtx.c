/* nvtx SCENARIO: uses NVTX through NVIDIA's own headers. */
#include "testing.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <sys/syscall.h>

static nvtxEventAttributes_t event;

static nvtxEventAttributes_t* named(const char* name, uint32_t category) {
  event = (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                  .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                  .category = category,
                                  .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                  .message.ascii = name};
  return &event;
}

static void push_and_pop(void) {
  CHECK(nvtxRangePushA("outer") == 0);
  for (int i = 0; i < 5; ++i) {
    CHECK(nvtxRangePushEx(named("inner", 0)) == 1);
    nvtxMarkA("mark");
    nvtxMarkEx(named("mark", 0));
    CHECK(nvtxRangePop() == 1);
  }
  CHECK(nvtxRangePop() == 0);
}

static void* pop(void* unused) {
  CHECK(nvtxRangePop() < 0);
  return unused;
}

static void unmatched(void) {
  pop(NULL);
  nvtxRangePushA("kept");
  run_thread(pop, NULL);
  WEFT_END();
  nvtxRangePushA("inner");
  CHECK(nvtxRangePop() == 1 && nvtxRangePop() == 0);
  const nvtxRangeId_t id = nvtxRangeStartA("ended twice");
  nvtxRangeEnd(id);
  nvtxRangeEnd(id);
}

static nvtxRangeId_t started[1000];

static void* end_all(void* unused) {
  for (int i = 0; i < 1000; ++i) nvtxRangeEnd(started[i]);
  return unused;
}

static void across_threads(void) {
  for (int i = 0; i < 1000; ++i) started[i] = nvtxRangeStartA("handed over");
  run_thread(end_all, NULL);
}

static void left_open(void) {
  nvtxRangeEnd(nvtxRangeStartEx(named("ended", 0)));
  nvtxRangeStartA("started");
  nvtxRangePushA("pushed");
  wait_for_test();
}

static void domains(void) {
  nvtxDomainHandle_t net = nvtxDomainCreateA("net");
  nvtxDomainHandle_t disk = nvtxDomainCreateW(L"disk");
  CHECK(nvtxDomainRangePushEx(net, named("send", 0)) == 0);
  usleep(1000);
  CHECK(nvtxDomainRangePushEx(disk, named("write", 0)) == 0);
  CHECK(nvtxDomainRangePop(nvtxDomainCreateA("net")) == 0);
  usleep(1000);
  CHECK(nvtxDomainRangePop(disk) == 0);
  nvtxDomainRangeEnd(net, nvtxDomainRangeStartEx(net, named("request", 0)));
  nvtxNameCategoryA(1, "physics");
  nvtxDomainNameCategoryA(net, 1, "tcp");
  nvtxMarkEx(named("step", 1));
  nvtxMarkEx(named("step", 2));
  nvtxDomainMarkEx(net, named("step", 1));
  nvtxDomainMarkEx(disk, named("step", 1));
  nvtxDomainDestroy(disk);
}

static void strings(void) {
  char buffer[] = "registered";
  nvtxStringHandle_t handles[] = {nvtxDomainRegisterStringA(NULL, buffer),
                                  nvtxDomainRegisterStringW(NULL, L"registered")};
  buffer[0] = 'X';
  for (int i = 0; i < 2; ++i) {
    named(NULL, 0)->messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = handles[i];
    nvtxMarkEx(&event);
  }
  const wchar_t* wide = L"wide \u00e9\u4e16\U0001f600";
  nvtxRangePushW(wide);
  nvtxRangePop();
  nvtxMarkW(wide);
  nvtxRangeEnd(nvtxRangeStartW(wide));
  named(NULL, 0)->messageType = NVTX_MESSAGE_TYPE_UNICODE;
  event.message.unicode = wide;
  nvtxMarkEx(&event);
  nvtxMarkA(NULL);
  nvtxMarkEx(named(NULL, 0));
}

static void* name_self(void* how) {
  nvtxMarkA(how);
  if (is(how, "by id")) nvtxNameOsThreadA(syscall(SYS_gettid), how);
  if (is(how, "by handle")) nvtxNameOsThreadW((uint32_t)pthread_self(), L"by handle");
  pthread_setname_np(pthread_self(), "by libc");
  return NULL;
}

static void thread_names(void) {
  run_thread(name_self, "by id");
  run_thread(name_self, "by handle");
  run_thread(name_self, "by libc");
}

static void payloads(void) {
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  const nvtxPayloadData_t data = {NVTX_TYPE_PAYLOAD_SCHEMA_RAW, sizeof event, &event};
  nvtxDomainRangePushEx(domain, named("outer", 0));
  nvtxDomainRangePushEx(domain, named("inner", 0));
  CHECK(nvtxRangePopPayload(domain, &data, 1) == 1);
  CHECK(nvtxRangePushPayload(domain, &data, 1) == 1);
  CHECK(nvtxDomainRangePop(domain) == 1);
  nvtxMarkPayload(domain, &data, 1);
  nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &data, 1), &data, 1);
  nvtxDomainRangePop(domain);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  if (is(argv[1], "push_and_pop")) push_and_pop();
  if (is(argv[1], "unmatched")) unmatched();
  if (is(argv[1], "across_threads")) across_threads();
  if (is(argv[1], "left_open")) left_open();
  if (is(argv[1], "domains")) domains();
  if (is(argv[1], "payloads")) payloads();
  if (is(argv[1], "strings")) strings();
  if (is(argv[1], "thread_names")) thread_names();
  return 0;
}
