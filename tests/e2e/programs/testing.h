/* What the test programs share. Include it first. */
#ifndef TESTING_H
#define TESTING_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                              \
    }                                                                         \
  } while (0)

static inline int is(const char* text, const char* other) { return strcmp(text, other) == 0; }

static inline void ranges(const char* name, long count) {
  for (long i = 0; i < count; ++i) {
    WEFT_BEGIN(name);
    WEFT_END();
  }
}

static inline void say(const char* line) { CHECK(dprintf(STDOUT_FILENO, "%s\n", line) > 0); }

/* Goes on when the test sends a line, or closes the input. */
static inline void wait_for_test(void) {
  char byte;
  say("ready");
  while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
  }
}

static inline void wait_for_success(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline pthread_t start_thread(void* (*function)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  CHECK(pthread_create(&thread, &attributes, function, argument) == 0);
  return thread;
}

static inline void run_thread(void* (*function)(void*), void* argument) {
  pthread_join(start_thread(function, argument), NULL);
}

#endif
