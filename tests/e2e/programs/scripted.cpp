// Acts out the file "script", whose lines are "TASK STEP ARGUMENT", starting with task 0. In the
// file "journal" each task has a count that rises by one before each step and by one after it.
#include "testing.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

extern "C" {
int roctxRangePushA(const char* name);
int roctxRangePop();
void roctxMarkA(const char* name);
int roctxProfilerPause(uint64_t tid);
int roctxProfilerResume(uint64_t tid);
int roctxGetThreadId(uint64_t* tid);
}

// Literals take another way through the probe than names that it has to copy.
#define WITH_NAME(MACRO, name, then) \
  if ((name) == "red") {             \
    MACRO("red");                    \
    then;                            \
  } else if ((name) == "green") {    \
    MACRO("green");                  \
    then;                            \
  } else {                           \
    MACRO((name).c_str());           \
    then;                            \
  }

namespace {

struct Step {
  std::string what;
  std::string argument;
};

std::map<int, std::vector<Step>> script;
volatile uint64_t* journal;

class Task {
 public:
  static void run(int number) {
    Task task(number);
    task.act_until_scope_ends();
    for (std::thread& thread : task.threads_) thread.join();
    for (const pid_t child : task.children_) waitpid(child, nullptr, 0);
  }

 private:
  explicit Task(int number) : steps_(script.at(number)), count_(journal[number]) {}

  void tick() { count_ = count_ + 1; }

  void act_until_scope_ends() {
    for (; count_ / 2 < steps_.size(); tick()) {
      const Step& step = steps_[count_ / 2];
      tick();
      if (step.what == "leave") return;
      act(step.what, step.argument);
    }
  }

  void act(const std::string& what, const std::string& argument) {
    if (what == "scope") {
      WITH_NAME(WEFT_SCOPE, argument, (tick(), act_until_scope_ends()))
    } else if (what == "begin") {
      WITH_NAME(WEFT_BEGIN, argument, )
    } else if (what == "end") {
      WEFT_END();
    } else if (what == "mark") {
      WITH_NAME(WEFT_MARK, argument, )
    } else if (what == "push") {
      roctxRangePushA(argument.c_str());
    } else if (what == "pop") {
      roctxRangePop();
    } else if (what == "roctx_mark") {
      roctxMarkA(argument.c_str());
    } else if (what == "thread") {
      threads_.emplace_back(run, std::stoi(argument));
    } else if (what == "fork") {
      children_.push_back(fork());
      CHECK(children_.back() >= 0);
      if (children_.back() != 0) return;
      run(std::stoi(argument));
      _exit(0);
    } else if (what == "kill") {
      raise(SIGKILL);
    } else if (!act_in_full(what, argument)) {
      flip(what, argument == "on");
    }
  }

  bool act_in_full(const std::string& what, const std::string& name) {
    if (what == "net_scope") {
      WEFT_SCOPE_IN("net", name, weft::arg("size", name.size()));
      tick();
      act_until_scope_ends();
    } else if (what == "net_begin") {
      WEFT_BEGIN_IN("net", name, weft::arg("text", name));
    } else if (what == "start") {
      started_[name] = WEFT_START(name);
    } else if (what == "stop") {
      WEFT_STOP(started_.at(name));
    } else if (what == "start_named") {
      WEFT_START_NAMED(name);
    } else if (what == "stop_named") {
      WEFT_STOP_NAMED(name);
    } else {
      return false;
    }
    return true;
  }

  static void flip(const std::string& what, bool on) {
    uint64_t tid = 0;
    if (what == "process") {
      on ? weft_resume() : weft_pause();
    } else if (what == "own_thread") {
      on ? weft_resume_thread() : weft_pause_thread();
    } else if (what == "roctx_process" || (what == "roctx_thread" && roctxGetThreadId(&tid) == 0)) {
      CHECK((on ? roctxProfilerResume : roctxProfilerPause)(tid) == 0);
    } else {
      CHECK(what == "user" || what == "net");
      (on ? weft_enable : weft_disable)(what.c_str());
    }
  }

  const std::vector<Step>& steps_;
  volatile uint64_t& count_;
  std::vector<std::thread> threads_;
  std::vector<pid_t> children_;
  std::map<std::string, uint64_t> started_;
};

}  // namespace

int main() {
  std::ifstream lines("script");
  int task = 0;
  for (Step step; lines >> task >> step.what >> step.argument;) script[task].push_back(step);

  const int file = open("journal", O_RDWR | O_CREAT | O_TRUNC, 0600);
  const size_t bytes = script.size() * sizeof *journal;
  CHECK(ftruncate(file, bytes) == 0);
  journal = static_cast<uint64_t*>(mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file, 0));
  Task::run(0);
  return 0;
}
