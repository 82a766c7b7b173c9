// Turns a crash or an endless loop of the user's code into a call with the stack at that moment.
#pragma once

#include <execinfo.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <csignal>
#include <cstdint>
#include <string>
#include <vector>

namespace opscope {

using Frames = std::vector<uintptr_t>;  // code addresses, innermost first

inline Frames StackNow() {
  void* found[32];
  const int count = backtrace(found, 32);
  Frames frames;
  for (int at = 0; at < count; ++at) frames.push_back(reinterpret_cast<uintptr_t>(found[at]));
  return frames;
}

inline std::string CrashWords(int signal) {
  switch (signal) {
    case SIGFPE:
      return "divides an integer by zero";
    case SIGABRT:
      return "aborts";
    case SIGILL:
    case SIGTRAP:
      return "reaches the end of a function that must return a value";
    default:
      return "uses a bad address, or overflows its stack";
  }
}

// After `seconds` of work the handler gets SIGPROF, again and again until it acts.
inline void WatchFor(void (*handler)(int), double seconds, int64_t bytes) {
  StackNow();  // loads the unwinder, which a handler could not
  static char stack[1 << 18];
  const stack_t spare{stack, 0, sizeof stack};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
    sigaction(signal, &action, nullptr);
  }
  const auto whole = static_cast<time_t>(seconds);
  const itimerval timer{{0, 1000}, {whole, static_cast<suseconds_t>((seconds - whole) * 1e6) | 1}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  const rlimit data{static_cast<rlim_t>(bytes), static_cast<rlim_t>(bytes)}, no_core{0, 0};
  setrlimit(RLIMIT_DATA, &data);
  setrlimit(RLIMIT_CORE, &no_core);
}

inline void StopWatching() {
  const itimerval never{};
  setitimer(ITIMER_PROF, &never, nullptr);
}

}  // namespace opscope
