/* A tool that appends all that it is shown to the file PATH.log, beside its own PATH, as lines of
 * JSON. The words of $TOOL say what else it does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/tool.h>
#include <weft/weft.h>

static const struct weft_tool_api* api;
static struct weft_tool_context* context;
static const char* words = "";
static int log_fd;

static int does(const char* word) { return strstr(words, word) != NULL; }

struct line {
  char text[4096];
  int length;
};

__attribute__((format(printf, 2, 3))) static void add(struct line* line, const char* format, ...) {
  va_list values;
  va_start(values, format);
  line->length +=
      vsnprintf(line->text + line->length, sizeof line->text - line->length, format, values);
  va_end(values);
}

static void begin_line(struct line* line, const char* what) {
  line->length = 0;
  add(line, "{\"what\": \"%s\", \"pid\": %d, \"on\": %d", what, getpid(), gettid());
}

static void end_line(struct line* line) {
  add(line, "}\n");
  if (write(log_fd, line->text, line->length) != line->length) abort();
  errno = EDOM; /* which the program must not see */
}

static void log_number(const char* what, uint64_t number) {
  struct line line;
  begin_line(&line, what);
  add(&line, ", \"number\": %" PRIu64, number);
  end_line(&line);
}

static void log_record(const char* what, const struct weft_tool_record* r) {
  struct line line;
  begin_line(&line, what);
  add(&line, ", \"kind\": %u, \"flags\": %u, \"category\": \"%s\", \"name\": \"%s\"", r->kind,
      r->flags, r->category, r->name);
  add(&line, ", \"thread\": %u, \"start\": %" PRIu64 ", \"end\": %" PRIu64 ", \"queue\": %u",
      r->thread, r->start, r->end, r->queue);
  add(&line, ", \"id\": %" PRIu64 ", \"parent_id\": %" PRIu64 ", \"tool_id\": %" PRIu64, r->id,
      r->parent_id, r->tool_id);
  const struct weft_tool_operation* operation = api->operation(r->operation);
  if (operation != api->find_operation(r->category, r->name) && operation != NULL) abort();
  if (operation != NULL) add(&line, ", \"demangled\": \"%s\"", operation->demangled);
  const struct weft_tool_device* device = api->device(r->device);
  if (device != NULL) {
    add(&line, ", \"device\": \"%s\", \"%s\": \"%s\"", device->name, device->properties[0].key,
        device->properties[0].value.as_text);
  }
  add(&line, ", \"attributes\": {");
  for (size_t i = 0; i < r->attribute_count; ++i) {
    const struct weft_tool_attribute* a = &r->attributes[i];
    add(&line, "%s\"%s\": ", i > 0 ? ", " : "", a->key);
    if (a->type == WEFT_TOOL_TEXT) {
      add(&line, "\"%s\"", a->value.as_text);
    } else if (a->type == WEFT_TOOL_REAL) {
      add(&line, "%g", a->value.as_real);
    } else {
      add(&line, "%" PRId64, a->value.as_int);
    }
  }
  add(&line, "}");
  end_line(&line);
}

/* What a tool must be able to do from any callback. */
static void meddle(void) {
  if (!does("meddle")) return;
  WEFT_MARK("from the tool");
  api->flush(context, 0);
  /* A CUDA program can offer a call to make. */
  void (*call_cuda)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "call_cuda");
  if (call_cuda != NULL) call_cuda();
}

static void enter(void* data, const struct weft_tool_record* record, uint64_t* note) {
  (void)data;
  log_record("enter", record);
  *note = record->start;
  if (record->kind == WEFT_TOOL_CALL) api->push_id(context, record->id + 1);
  /* The program steers the tool by its marks. */
  if (strcmp(record->name, "push") == 0) api->push_id(context, record->attributes[0].value.as_uint);
  if (strcmp(record->name, "pop") == 0) api->pop_id(context);
  if (strcmp(record->name, "flush") == 0) log_number("flushed", api->flush(context, 20000));
  if (strcmp(record->name, "exit in callback") == 0) exit(0);
  meddle();
}

static void leave(void* data, const struct weft_tool_record* record, uint64_t* note) {
  (void)data;
  if (*note != record->start) abort();
  if (record->kind == WEFT_TOOL_CALL) api->pop_id(context);
  log_record("exit", record);
  if (does("wait") && strcmp(record->name, "play") == 0) {
    log_number("flushed", api->flush(context, 20000));
  }
}

static void take(void* data, const struct weft_tool_record* const* records, size_t count,
                 uint64_t dropped) {
  (void)data;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (!sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGALRM)) abort();
  log_number("batch", count);
  if (dropped > 0) log_number("dropped", dropped);
  for (size_t i = 0; i < count; ++i) log_record("record", records[i]);
  if (does("slow")) usleep(2000);
  meddle();
}

static void retire(void* data, uint64_t id) { (void)data, log_number("retire", id); }
static void finish(void* data) { (void)data, log_number("finish", 0); }
static void window(void* data, uint32_t number, int is_open) {
  (void)data, log_number(is_open ? "open" : "close", number);
}

/* A second context, which is started and stopped by marks of those names. */
static void steer(void* data, const struct weft_tool_record* record, uint64_t* note) {
  (void)data, (void)note;
  (strcmp(record->name, "start") == 0 ? api->start : api->stop)(context);
}

WEFT_TOOL(weft) {
  api = weft;
  if (getenv("TOOL") != NULL) words = strdup(getenv("TOOL"));
  Dl_info self;
  char path[4096];
  dladdr(&api, &self);
  snprintf(path, sizeof path, "%s.log", self.dli_fname);
  log_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

  const struct weft_tool_selector chosen[] = {{"io", NULL}, {"user", "step *"}, {NULL, "scale(*"}};
  const struct weft_tool_options options = {
      .selectors = chosen,
      .selector_count = does("select") ? 3 : 0,
      .on_enter = enter,
      .on_exit = leave,
      .on_records = take,
      .watermark = does("small") ? 4 : 0,
      .buffer_bytes = does("small") ? 4096 : 0,
      .discards = does("discard"),
      .on_retire = retire,
      .on_window = does("windows") ? window : NULL,
      .on_finish = finish,
  };
  context = weft->new_context(&options);
  weft->start(context);
  const struct weft_tool_selector marks[] = {{"user", "start"}, {"user", "stop"}};
  const struct weft_tool_options steering = {marks, 2, .on_enter = steer};
  weft->start(weft->new_context(&steering));
  while (does("greedy") && weft->new_context(&steering) != NULL) {
  }
  return does("refuse") ? "it is not in the mood" : NULL;
}
