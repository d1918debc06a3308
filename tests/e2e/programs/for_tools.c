/* Makes the events that its argument names, for logging_tool.c to see. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

static void range(const char* name) {
  WEFT_BEGIN(name);
  WEFT_END();
}

static void in_thread(void* (*body)(void*), void* argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, argument);
  pthread_join(thread, NULL);
}

static void* stop_ranges(void* id) {
  WEFT_STOP(*(uint64_t*)id);
  WEFT_STOP_NAMED("named");
  WEFT_BEGIN("left open by its thread");
  return NULL;
}

static void kinds(void) {
  errno = 0;
  WEFT_BEGIN_IN("io", "outer", weft_int("n", -3), weft_text("file", "a.txt"));
  WEFT_MARK("push", weft_uint("id", 77));
  range("step 1");
  WEFT_COUNTER("depth", 1.5);
  WEFT_SPAN("disk", 1000, 3000, "seek");
  WEFT_MARK("pop");
  uint64_t id = WEFT_START("started");
  WEFT_START_NAMED("named");
  WEFT_END();
  if (errno != 0) abort();
  in_thread(stop_ranges, &id);
}

static void steered(void) {
  WEFT_BEGIN("begun while started");
  WEFT_MARK("stop");
  WEFT_END();
  WEFT_BEGIN("begun while stopped");
  WEFT_MARK("start");
  range("inside");
  WEFT_END();
  WEFT_MARK("flush");
  range("after the flush");
}

static void pauses(void) {
  for (int i = 0; i < 50; ++i) {
    weft_resume();
    range("recorded");
    weft_pause();
    range("paused");
  }
}

static volatile sig_atomic_t signals;

static void on_alarm(int signal) {
  (void)signal;
  range("handler");
  signals = signals + 1;
}

static void interrupted(void) {
  range("main");
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  int ranges = 1;
  for (; signals < 50 && ranges < 3000; ++ranges) range("main");
  signal(SIGALRM, SIG_IGN);
  printf("%d %d\n", ranges, signals);
}

static void forks(void) {
  WEFT_BEGIN("parent");
  range("before");
  for (int has_events = 0; has_events < 2; ++has_events) {
    if (fork() == 0) {
      if (!has_events) execlp("true", "true", NULL);
      range("child");
      WEFT_END();
      exit(0);
    }
    wait(NULL);
  }
  if (vfork() == 0) _exit(0);
  execlp("no such program", "no such program", NULL);
  range("after");
  WEFT_END();
}

static sem_t is_inside;

static void* stay_inside(void* unused) {
  WEFT_BEGIN("open in another thread");
  sem_post(&is_inside);
  pause();
  return unused;
}

static void* outlive_main(void* main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  range("finished");
  return NULL;
}

static void end_by(const char* how) {
  pthread_t thread;
  WEFT_BEGIN("open");
  if (strcmp(how, "pthread_exit") == 0) {
    pthread_create(&thread, NULL, outlive_main, (void*)pthread_self());
    pthread_exit(NULL);
  }
  sem_init(&is_inside, 0, 0);
  pthread_create(&thread, NULL, stay_inside, NULL);
  sem_wait(&is_inside);
  range("finished");
  if (strcmp(how, "_exit") == 0) _exit(0);
  if (strcmp(how, "quick_exit") == 0) quick_exit(0);
  if (strcmp(how, "exec") == 0) execlp("true", "true", NULL);
  if (strcmp(how, "callback") == 0) WEFT_MARK("exit in callback");
}

int main(int argc, char** argv) {
  const char* what = argv[1];
  if (strcmp(what, "kinds") == 0) kinds();
  if (strcmp(what, "steered") == 0) steered();
  if (strcmp(what, "pauses") == 0) pauses();
  if (strcmp(what, "interrupted") == 0) interrupted();
  if (strcmp(what, "forks") == 0) forks();
  if (strcmp(what, "end") == 0) end_by(argv[argc - 1]);
  if (strcmp(what, "many") == 0) {
    for (int i = 0; i < 200; ++i) range("many");
  }
  if (strcmp(what, "sleep") == 0) {
    WEFT_BEGIN("nap");
    usleep(1000 * atoi(argv[argc - 1]));
    WEFT_END();
  }
}
