// Programs for the tests of when to record. The first argument says which.
#include "testing.h"

#include <sys/syscall.h>

#include <chrono>
#include <csetjmp>
#include <map>
#include <string>
#include <thread>
#include <weft/weft.hpp>

extern "C" {
int roctxRangePushA(const char* name);
int roctxRangePop();
int roctxProfilerPause(uint64_t tid);
int roctxProfilerResume(uint64_t tid);
}

namespace {

using Argument = const std::string&;

// Makes a range for each line of its input, with one open around each wait.
void serve(Argument) {
  for (char line[100]; say("ready"), true;) {
    WEFT_SCOPE("waiting");
    if (fgets(line, sizeof line, stdin) == nullptr) return;
    WEFT_SCOPE(std::string(line, strcspn(line, "\n")));
  }
}

// Prints, in microseconds of a clock, when it finds that recording has started or stopped. The
// second number on each line is when it last looked before that.
void watch_edges(Argument clock_and_millis) {
  clockid_t clock = 0;
  long millis = 0;
  CHECK(sscanf(clock_and_millis.c_str(), "%d:%ld", &clock, &millis) == 2);
  const auto now = [&] {
    timespec time{};
    clock_gettime(clock, &time);
    return (time.tv_sec * 1'000'000) + (time.tv_nsec / 1000);
  };
  const long start = now();
  bool was_recording = false;
  for (long before = start, time = start; time - start < millis * 1000;) {
    const long next_before = now();
    const bool is_recording = weft_is_recording() != 0;
    time = now();
    if (is_recording != was_recording) printf("%ld %ld\n", time - start, before - start);
    if (is_recording && !was_recording) WEFT_MARK("opened");
    was_recording = is_recording;
    before = next_before;
  }
}

void steps(Argument how) {
  for (int step = 1; step <= 6; ++step) {
    const auto work = [&] { WEFT_SCOPE("work " + std::to_string(step)); };
    if (how == "scope") {
      WEFT_SCOPE("aten::step");
      work();
    } else if (how == "pytorch") {
      roctxRangePushA(("aten::step, op_id = " + std::to_string(step)).c_str());
      work();
      roctxRangePop();
    } else if (how == "started") {
      const uint64_t id = WEFT_START("aten::step");
      std::thread([&] {
        work();
        WEFT_STOP(id);
      }).join();
    } else {
      WEFT_START_NAMED("aten::step");
      work();
      WEFT_STOP_NAMED("aten::step");
    }
    WEFT_SCOPE("aten::step between");
  }
}

void leave_steps_early(Argument) {
  static jmp_buf back;
  std::thread([] { WEFT_BEGIN("step"); }).join();
  WEFT_MARK("after the thread");
  {
    WEFT_SCOPE("step");
    if (setjmp(back) == 0) {
      WEFT_SCOPE("step");
      longjmp(back, 1);
    }
  }
  WEFT_MARK("after the jump");
}

void switch_by_pattern(Argument) {
  WEFT_MARK_IN("net.old", "before");
  weft_disable("NET*");
  WEFT_MARK_IN("net.old", "off");
  WEFT_MARK_IN("net.new", "off");
  weft_disable("all");
  weft_enable("Disk");
  WEFT_MARK("off");
  WEFT_MARK_IN("disk", "on");
}

void categories(Argument) {
  WEFT_SCOPE("plain");
  WEFT_SCOPE_IN("Net", "connect");
  WEFT_BEGIN_IN("net.tls", "handshake");
  WEFT_MARK_IN("disk", "read");
  WEFT_END();
}

void many_categories(Argument) {
  // As a binding for another language makes them.
  for (int number = 0; number < 1500; ++number) {
    const std::string name = std::to_string(number);
    const unsigned char open = 1;
    weft_site_v1 site = {&open, name.c_str(), nullptr, 0, nullptr};
    if (number % 3 == 0) weft_disable(name.c_str());
    weft::v1::record(&site, WEFT_V1_MARK, nullptr, 0, 0, false, number % 3 == 0 ? "off" : "on",
                     WEFT_NO_ARG_);
  }
}

void pause_another_thread(Argument) {
  const uint64_t main_thread = syscall(SYS_gettid);
  std::thread([=] {
    roctxProfilerPause(main_thread);
    WEFT_MARK("bystander");
  }).join();
  WEFT_MARK("paused");
  std::thread(roctxProfilerResume, main_thread).join();
  WEFT_MARK("resumed");
}

void record_alone(Argument) {
  weft_resume_thread();
  std::thread([] { WEFT_MARK("other"); }).join();
  WEFT_MARK("alone");
}

void odd_input(Argument) {
  const weft_arg one = weft_int("n", 1);
#define EIGHT one, one, one, one, one, one, one, one
  WEFT_MARK("many", EIGHT, EIGHT, EIGHT, EIGHT, one, one);
  WEFT_MARK("long", weft::arg("kept", std::string(100'000, 'x')),
            weft::arg("not", std::string(1 << 20, 'y')));
  WEFT_MARK("odd", weft::arg(nullptr, std::string("a\0\"\n", 4)), weft::arg("flag", true),
            weft::arg("f", 1.5F));
  const uint64_t now = weft_now();
  WEFT_SPAN("track", now, now - 1, "backwards");
  WEFT_SPAN("track", 1, now, "too early");
  WEFT_SPAN("track", now, std::chrono::system_clock::now().time_since_epoch().count(),
            "wall clock");
  const weft_clock stopped = weft_new_clock(0, 0, now);
  WEFT_SPAN("track", 0, 1, "no rate", weft_on_clock(&stopped));
  WEFT_STOP_NAMED("never started");
  WEFT_START_NAMED("never stopped", weft_text("why", "forgotten"));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Argument)> programs = {
      {"serve", serve},
      {"edges", watch_edges},
      {"steps", steps},
      {"leave", leave_steps_early},
      {"categories", categories},
      {"patterns", switch_by_pattern},
      {"many_categories", many_categories},
      {"other_thread", pause_another_thread},
      {"alone", record_alone},
      {"odd", odd_input}};
  programs.at(argv[1])(argc > 2 ? argv[2] : "");
  return 0;
}
