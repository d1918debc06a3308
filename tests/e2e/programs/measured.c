/* Ranges whose metrics are known. The first argument picks them. Link it with -rdynamic. */
#include "testing.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

enum { kPages = 2000, kThreads = 200 };

/* Stands in for the CPU's counters, so that every machine gives the same answers. Cycles are the
 * kernel's task clock, counted on one core only, which the kernel reports as multiplexing. There
 * are no others. */
static int counting_core = -1;

long syscall(long number, ...) {
  static long (*real)(long, ...);
  if (real == NULL) *(void**)&real = dlsym(RTLD_NEXT, "syscall");
  long words[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) words[i] = va_arg(list, long);
  va_end(list);
  struct perf_event_attr* event = (struct perf_event_attr*)words[0];
  if (number == SYS_perf_event_open && event->type != PERF_TYPE_SOFTWARE) {
    if (event->type != PERF_TYPE_HARDWARE || event->config != PERF_COUNT_HW_CPU_CYCLES) {
      errno = ENOENT;
      return -1;
    }
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_TASK_CLOCK;
    words[2] = counting_core;
  }
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long thread_micros(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1000000) + (now.tv_nsec / 1000);
}

static void* spin_20_ms(void* unused) {
  for (const long start = thread_micros(); thread_micros() < start + 20000;) {
  }
  return unused;
}

static void move_to(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  CHECK(sched_setaffinity(0, sizeof cores, &cores) == 0);
}

static char* touch_pages(size_t count) {
  const size_t bytes = count * getpagesize();
  char* pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  memset(pages, 1, bytes);
  return pages;
}

static void read_bytes(size_t count) {
  char bytes[1000];
  const int zeros = open("/dev/zero", O_RDONLY);
  CHECK(read(zeros, bytes, count) == (ssize_t)count && close(zeros) == 0);
}

static void each_kind(int core) {
  move_to(core);
  errno = EDOM;
  ranges("empty", 3);
  CHECK(errno == EDOM);
  WEFT_BEGIN("spin");
  spin_20_ms(NULL);
  WEFT_END();
  WEFT_BEGIN("wait");
  run_thread(spin_20_ms, NULL);
  usleep(20000);
  WEFT_END();
  WEFT_BEGIN("touch");
  char* pages = touch_pages(kPages);
  WEFT_END();
  WEFT_BEGIN("free");
  munmap(pages, (size_t)kPages * getpagesize());
  WEFT_END();
  WEFT_BEGIN("copy");
  read_bytes(1000);
  ranges("inside", 50);
  say("six b");
  WEFT_END();
}

static void take_turns(int first, int second) {
  move_to(counting_core = first);
  WEFT_BEGIN("whole");
  spin_20_ms(NULL);
  WEFT_END();
  WEFT_BEGIN("half");
  spin_20_ms(NULL);
  move_to(second);
  spin_20_ms(NULL);
  WEFT_END();
  WEFT_BEGIN("never");
  spin_20_ms(NULL);
  WEFT_END();
}

static void work(const char* name) {
  WEFT_BEGIN(name);
  touch_pages(100);
  read_bytes(10);
  WEFT_END();
}

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < getdtablesize(); ++fd) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

/* Every number becomes a copy of one pipe, which Weft must neither read nor close. */
static void* reuse_descriptors(void* unused) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], "x", 1) == 1);
  work("before");
  WEFT_BEGIN("across");
  for (int fd = ends[1] + 1; fd < getdtablesize() - 20; ++fd) CHECK(dup2(ends[0], fd) == fd);
  for (int fd = ends[1] + 1; fd < 20; ++fd) close(fd);
  WEFT_END();
  work("after");
  char byte;
  CHECK(read(ends[0], &byte, 1) == 1);
  return unused;
}

static pthread_barrier_t barrier;

static void* work_and_wait(void* unused) {
  static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&one_at_a_time);
  work("thread");
  pthread_mutex_unlock(&one_at_a_time);
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

static void many_threads(void) {
  const int at_first = open_descriptors();
  pthread_t threads[kThreads];
  pthread_barrier_init(&barrier, NULL, kThreads + 1);
  for (int i = 0; i < kThreads; ++i) threads[i] = start_thread(work_and_wait, NULL);
  pthread_barrier_wait(&barrier);
  CHECK(open_descriptors() <= at_first + (getdtablesize() / 4));
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  CHECK(open_descriptors() == at_first);
  work("afterwards");
}

static void fork_and_exec(char* program) {
  touch_pages((size_t)10 * kPages);
  work("parent");
  const int in_parent = open_descriptors();
  const pid_t child = fork();
  if (child == 0) {
    work("child");
    CHECK(open_descriptors() == in_parent);
    execl(program, program, "small", NULL);
  }
  wait_for_success(child);
  work("parent");
}

static volatile sig_atomic_t signals_handled;

static void on_alarm(int signal) {
  (void)signal;
  ranges("handler", 1);
  ++signals_handled;
}

static void interrupted(void) {
  CHECK(signal(SIGALRM, on_alarm) != SIG_ERR);
  WEFT_BEGIN("all");
  while (signals_handled < 300) {
    const int before = signals_handled;
    ualarm(100 + (before % 50), 0);
    while (signals_handled == before) ranges("busy", 1);
  }
  WEFT_END();
}

int main(int count, char** arguments) {
  CHECK(count > 1);
  const char* mode = arguments[1];
  if (is(mode, "each_kind")) each_kind(atoi(arguments[2]));
  if (is(mode, "take_turns")) take_turns(atoi(arguments[2]), atoi(arguments[3]));
  if (is(mode, "many_threads")) many_threads();
  if (is(mode, "fork_and_exec")) fork_and_exec(arguments[0]);
  if (is(mode, "small")) work("small");
  if (is(mode, "interrupted")) interrupted();
  if (is(mode, "reuse_descriptors")) {
    run_thread(reuse_descriptors, NULL);
    for (int fd = 20; fd < getdtablesize() - 20; ++fd) CHECK(fcntl(fd, F_GETFD) >= 0);
  }
  if (is(mode, "counters")) {
    WEFT_COUNTER("loss", 1e-9);
    WEFT_COUNTER("loss", 2.5);
    WEFT_COUNTER("loss", __builtin_inf());
    WEFT_COUNTER_IN("io", "queue", __builtin_nan(""));
  }
  for (int i = 0; is(mode, "stretches") && i < 3; ++i) {
    weft_resume();
    ranges("kept", 1);
    usleep(1000);
    weft_pause();
    usleep(5000);
  }
  return 0;
}
