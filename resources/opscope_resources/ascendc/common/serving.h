// A program stays, and does each request in a copy of itself, which costs far less than a start.
// It notes which blocks of the user's code each one runs. Only a main.cpp includes this.
#pragma once

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

extern "C" char __executable_start;

namespace opscope {
namespace {

constexpr uint32_t kMaxBlocks = 1 << 18, kMarks = 1 << 23;

int questions, answers;
bool marks[kMarks];  // one for each 4 bytes of code
uint32_t blocks[kMaxBlocks], block_count;

// Before the user's own constructors, which may print.
[[gnu::constructor(101)]] void TakeStreams() {
  questions = dup(0), answers = dup(1);
  dup2(open("/dev/null", O_RDONLY), 0), dup2(2, 1);
}

void WriteTo(int stream, const char* file) { dup2(creat(file, 0600), stream); }

// Each line of the input is a folder, in hex. This returns there, in a new process, whose exit
// status or negated signal is the answer.
void Serve() {
  FILE* lines = fdopen(questions, "r");
  static char hex[8194], folder[4097];
  while (std::fgets(hex, sizeof hex, lines)) {
    size_t size = 0;
    while (std::sscanf(hex + 2 * size, "%2hhx", reinterpret_cast<uint8_t*>(folder + size)) == 1) {
      ++size;
    }
    folder[size] = 0;
    const pid_t copy = fork();
    if (!copy) {
      close(questions), close(answers);
      if (chdir(folder)) _exit(1);
      WriteTo(1, "printed"), WriteTo(2, "errors");
      return;
    }
    int status;
    if (copy < 0 || waitpid(copy, &status, 0) < 0) _exit(1);
    dprintf(answers, "%d\n", WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
  }
  _exit(0);
}

void SaveBlocks() {
  if (write(creat("blocks", 0600), blocks, block_count * sizeof *blocks) < 0) _exit(1);
}

}  // namespace
}  // namespace opscope

// The compiler calls this from each block. It must call nothing that the user's code has too.
extern "C" void __sanitizer_cov_trace_pc() {
  using namespace opscope;
  const auto address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  bool& mark = marks[(address - reinterpret_cast<uintptr_t>(&__executable_start)) / 4 % kMarks];
  if (!mark && block_count < kMaxBlocks) mark = true, blocks[block_count++] = address;
}
