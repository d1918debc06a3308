/* Sends payloads of each kind through NVIDIA's own headers. test_nvtx.py has what they should give.
 */
#include "testing.h"

/* CUDA 13.0's own definition for C lacks a parenthesis. */
#define NVTX_POINTER_AS_PAYLOAD_ULLVALUE(pointer) ((uintptr_t)(pointer))
#include <nvtx3/nvToolsExtPayload.h>
#include <nvtx3/nvToolsExtPayloadHelper.h>
#include <uchar.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
#define FLAG(name) NVTX_PAYLOAD_ENTRY_FLAG_##name
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SCHEMA(layout, ...)                                                            \
  schema(NVTX_PAYLOAD_SCHEMA_TYPE_##layout, (nvtxPayloadSchemaEntry_t[]){__VA_ARGS__}, \
         COUNT(((nvtxPayloadSchemaEntry_t[]){__VA_ARGS__})))

enum { kOperation = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 1, kAccess, kMissing };

static nvtxDomainHandle_t domain;

static nvtxEventAttributes_t named(const char* name) {
  return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                 .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                 .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                 .message.ascii = name};
}

static uint64_t schema(uint64_t layout, const nvtxPayloadSchemaEntry_t* entries, size_t count) {
  const nvtxPayloadSchemaAttr_t attributes = {
      .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS |
                   NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                   NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
      .type = layout,
      .flags = NVTX_PAYLOAD_SCHEMA_FLAG_DEEP_COPY,
      .entries = entries,
      .numEntries = count};
  const uint64_t id = nvtxPayloadSchemaRegister(domain, &attributes);
  CHECK(id >= NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START);
  return id;
}

static void register_enum(nvtxDomainHandle_t in, uint64_t id, const nvtxPayloadEnum_t entries[2]) {
  const nvtxPayloadEnumAttr_t attributes = {
      .fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES | NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                   NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE | NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID,
      .entries = entries,
      .numEntries = 2,
      .sizeOfEnum = sizeof(int),
      .schemaId = id};
  CHECK(nvtxPayloadEnumRegister(in, &attributes) == id);
}

static void mark(const char* name, uint64_t type, const void* data, size_t size) {
  nvtxEventAttributes_t event = named(name);
  nvtxPayloadMark(domain, &event, type, data, size);
}

static void scalars(void) {
#define SCALAR(type, member, value)             \
  event = named(#type);                         \
  event.payload.ullValue = 0x5555555555555555;  \
  event.payloadType = NVTX_PAYLOAD_TYPE_##type; \
  event.payload.member = value
  nvtxEventAttributes_t event;
  SCALAR(UNSIGNED_INT64, ullValue, 1ULL << 40);
  nvtxMarkEx(&event);
  SCALAR(INT64, llValue, -(1LL << 40));
  nvtxRangePushEx(&event);
  nvtxRangePop();
  SCALAR(DOUBLE, dValue, 0.1);
  nvtxRangeEnd(nvtxRangeStartEx(&event));
  SCALAR(UNSIGNED_INT32, uiValue, 4000000000U);
  nvtxDomainMarkEx(domain, &event);
  SCALAR(INT32, iValue, -7);
  nvtxDomainRangePushEx(domain, &event);
  nvtxDomainRangePop(domain);
  SCALAR(FLOAT, fValue, 1.5F);
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
}

#define NVTX_PAYLOAD_ENTRY_OPERATION kOperation
NVTX_DEFINE_STRUCT_WITH_SCHEMA(reduction, "reduction",
                               NVTX_PAYLOAD_ENTRIES((size_t, bytes, TYPE_SIZE, "Size [bytes]"),
                                                    (int, operation, OPERATION, "Operation")))

/* The two ways of NCCL: a payload attached to the push, and one given with the pop. */
static void like_nccl(void) {
  const uint64_t id = nvtxPayloadSchemaRegister(domain, &reductionAttr);
  const reduction value = {4096, -1};
  nvtxEventAttributes_t event = named("at push");
  nvtxPayloadRangePush(domain, &event, id, &value, sizeof value);
  event = named("at pop");
  nvtxDomainRangePushEx(domain, &event);
  CHECK(nvtxRangePopPayload(domain, &(nvtxPayloadData_t){id, sizeof value, &value}, 1) == 1);
  nvtxDomainRangePop(domain);
  mark("cut short", id, &value, sizeof value.bytes + 3);
}

static void named_by_payloads(void) {
  nvtxDomainNameCategoryA(domain, 3, "third");
  const uint64_t id = SCHEMA(STATIC, {FLAG(EVENT_MESSAGE), TYPE(NVTX_REGISTERED_STRING_HANDLE)},
                             {0, TYPE(CATEGORY)}, {0, TYPE(COLOR_ARGB)}, {0, TYPE(INT), "step"});
  struct {
    nvtxStringHandle_t name;
    uint32_t category, color;
    int step;
  } value = {nvtxDomainRegisterStringA(domain, "pushed"), 3, 0xff00ff00, 1};
  const nvtxPayloadData_t data = {id, sizeof value, &value};
  const uint64_t outcome =
      SCHEMA(DYNAMIC, {FLAG(EVENT_MESSAGE) | FLAG(ARRAY_ZERO_TERMINATED), TYPE(CSTRING), "name"});
  const nvtxPayloadData_t done = {outcome, SIZE_MAX, "done"};
  CHECK(nvtxRangePushPayload(domain, &data, 1) == 0);
  CHECK(nvtxRangePopPayload(domain, &done, 1) == 0);
  value.name = nvtxDomainRegisterStringA(domain, "started");
  nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &data, 1), &done, 1);
  nvtxMarkPayload(domain, &done, 1);
  mark("overridden", outcome, "overriding", 10);
  value.name = (nvtxStringHandle_t)8;
  mark("bad handle", id, &value, sizeof value);
}

static void layouts(void) {
  const uint64_t point = SCHEMA(STATIC, {0, TYPE(FLOAT), "x"}, {0, TYPE(INT8), "y"});
  const uint64_t either = SCHEMA(UNION, {0, TYPE(INT), "whole"}, {0, TYPE(DOUBLE), "real"});
  const struct {
    char tag[3];
    struct {
      float x;
      int8_t y;
    } points[2];
    int access, other, which;
    double either;
    long double precise;
    uint16_t half, brain;
    char16_t utf16[4];
    uint8_t raw[2], secret;
    __int128 wide;
  } fixed = {{'a', 'b', 'c'},
             {{1, -1}, {2, -2}},
             3,
             5,
             1,
             2.5,
             0.25L,
             0xc100,
             0x4040,
             u"é😀",
             {1, 2},
             9,
             -3};
  mark("static",
       SCHEMA(STATIC, {0, TYPE(CSTRING), "tag", NULL, 3},
              {FLAG(ARRAY_FIXED_SIZE), point, "points", NULL, 2}, {0, kAccess, "access"},
              {0, kAccess, "other"}, {FLAG(HIDE), TYPE(INT), "which"},
              {0, either, "either", NULL, 4}, {0, TYPE(LONGDOUBLE), "precise"},
              {0, TYPE(FLOAT16), "half"}, {0, TYPE(BF16), "brain"},
              {0, TYPE(CSTRING_UTF16), "utf16", NULL, 4},
              {FLAG(ARRAY_FIXED_SIZE), TYPE(BYTE), "raw", NULL, 2},
              {FLAG(HIDE), TYPE(UINT8), "secret"}, {0, TYPE(INT128), "wide"}),
       &fixed, sizeof fixed);

  const struct {
    char word[3];
    uint16_t shape[2];
    int32_t cells[4];
    int64_t ended[2];
    char32_t last[2];
  } dynamic = {"hi", {2, 2}, {1, 2, 3, 4}, {5, 0}, U"世"};
  mark("dynamic",
       SCHEMA(DYNAMIC, {FLAG(ARRAY_ZERO_TERMINATED), TYPE(CSTRING_UTF8), "word"},
              {FLAG(ARRAY_FIXED_SIZE) | FLAG(HIDE), TYPE(UINT16), "shape", NULL, 2},
              {FLAG(ARRAY_LENGTH_INDEX), TYPE(INT32), "cells", NULL, 1},
              {FLAG(ARRAY_ZERO_TERMINATED), TYPE(INT64), "ended"},
              {FLAG(ARRAY_ZERO_TERMINATED), TYPE(CSTRING_UTF32), "last"}),
       &dynamic, sizeof dynamic);
}

static void several_payloads(void) {
  static const char blob[] = "inside, and beyond";
  const size_t count = 2;
  const double values[] = {0.5, 1.5, 2.5};
  const struct {
    const char *inside, *outside, *copied, *null;
    uint64_t from_base, from_here;
    char tail[5];
  } pointers = {blob, "outside", "copied", NULL, 48, 1, "tail"};
  const nvtxPayloadData_t payloads[] = {
      {TYPE(SIZE), sizeof count, &count},
      {SCHEMA(DYNAMIC, {FLAG(ARRAY_LENGTH_PAYLOAD_INDEX), TYPE(DOUBLE), "values", NULL, 0}),
       sizeof values, values},
      {NVTX_TYPE_PAYLOAD_SCHEMA_REFERENCED, 6, blob},
      {NVTX_TYPE_PAYLOAD_SCHEMA_RAW, sizeof blob, blob},
      {kMissing, sizeof blob, blob},
      {TYPE(INT), 4, NULL},
      {TYPE(CSTRING), SIZE_MAX, "text"},
      {SCHEMA(STATIC, {FLAG(POINTER), TYPE(CSTRING), "inside"}, {0, TYPE(CSTRING), "outside"},
              {FLAG(POINTER) | FLAG(DEEP_COPY), TYPE(CSTRING), "copied"},
              {FLAG(POINTER) | FLAG(DEEP_COPY), TYPE(CSTRING), "null"},
              {FLAG(OFFSET_FROM_BASE), TYPE(CSTRING), "from_base"},
              {FLAG(OFFSET_FROM_HERE), TYPE(CSTRING), "from_here"}),
       sizeof pointers, &pointers}};
  nvtxEventAttributes_t event = named("several");
  NVTX_PAYLOAD_EVTATTR_SET_MULTIPLE(event, payloads);
  nvtxDomainMarkEx(domain, &event);
}

int main(void) {
  domain = nvtxDomainCreateA("library");
  register_enum(domain, kOperation, (nvtxPayloadEnum_t[]){{"Sum", 0, 0}, {"Max", -1, 0}});
  register_enum(domain, kAccess, (nvtxPayloadEnum_t[]){{"read", 1, 1}, {"write", 2, 1}});
  register_enum(NULL, kOperation, (nvtxPayloadEnum_t[]){{"of another", 0, 0}, {"domain", -1, 0}});
  scalars();
  like_nccl();
  named_by_payloads();
  layouts();
  several_payloads();
  return 0;
}
