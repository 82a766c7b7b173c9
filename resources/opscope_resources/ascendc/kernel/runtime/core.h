// One core: its memories, its buffers and queues, and the registers that instructions consult.
#pragma once

#include <ucontext.h>

#include <functional>
#include <memory>
#include <set>

#include "tape.h"

namespace opscope {

// For the compiler's automatic synchronisation: who has used a buffer since it was last ordered.
struct Users {
  uint8_t pipes = 0;    // a bit for each that the scalar pipe has not waited for
  uint8_t waiting = 0;  // and for each that has not waited for the scalar pipe
};

struct Buffer {
  enum State { kHeld, kFree, kEnqueued };

  uint32_t offset, size;
  Space space;
  State state = kHeld;
  int32_t made_at = -1, taken_at = -1, freed_at = -1;  // the sites
  Users users = {};
  // The queue's flag for it, while that is set.
  bool has_flag = false;
  Pipe from = Pipe::kS, to = Pipe::kS;
};

struct Queue {
  int32_t first, count, depth, next = 0;
  std::deque<int32_t> enqueued = {};
};

struct Core {
  int32_t number, block, sub_block;
  bool is_cube;
  std::array<Memory*, kSpaces> local = {};  // those that it has used
  std::vector<Buffer> buffers = {};
  std::vector<Queue> queues = {};
  std::map<const Memory*, Users> users = {};  // of what is in no buffer
  void* pipe = nullptr;
  uint8_t reserved_events[8][8] = {};
  const void* referenced = nullptr;  // by operator(), which the compiler orders like GetValue

  uint64_t mask[2] = {~0ull, ~0ull};
  bool counter_mode = false;
  Fold atomic = Fold::kNone;
  Type atomic_type = Type::kF32;
  float scale = 1;
  uint64_t padding = 0;
  bool has_padding = false;
  // The library finishes some reductions on the scalar pipe, which so needs no flag to read them.
  // Nothing promises that to a copy out.
  bool scalar_has_result = false;
  double last_fold = 0;
  uint32_t last_index = 0;
  uint16_t merged[4] = {};

  Registers registers = {};
  std::set<size_t> full_fractals = {};  // of L0C, whose unit flag is set
  std::vector<std::shared_ptr<void>> matmuls = {};
  int64_t servings = 0;  // how often it has come to REGIST_MATMUL_OBJ
  bool is_client = false;
  bool is_lent = false;  // while it serves a client, on that one's stack
  const Core* last_caller = nullptr;

  std::map<std::pair<int32_t, Scope>, int64_t> signals_sent = {}, signals_heard = {};
  std::function<bool()> may_go_on = {};
  std::pair<const void*, uint32_t> reads[13] = {};  // how often it has read these in a row
  bool is_polling = false, is_stuck = false, has_ended = false;
  std::unique_ptr<ucontext_t> context = {};
  char* stack = nullptr;
  uintptr_t stack_end = 0;
};

struct Launch {
  int64_t blocks, physical_blocks;
  int64_t cubes, vectors;      // in each block, whose cube core comes first
  std::vector<int64_t> sizes;  // by `Space`
  int32_t first_local;         // in the trace, the number of the memory after UB
  std::string blas;
  bool auto_sync, checks_types;
  uint8_t* workspace = nullptr;
  std::vector<Argument> arguments;
  std::deque<Core> cores;
  // Why the run ended early: a "hazard", a "failure", an "endless" loop or an "unsupported" call.
  std::string stop, words;
  int32_t stop_site = -1, stop_core = 0;
  int32_t polled_at = -1;  // a site at which a core has waited for another's write
};

extern Launch launch;
extern Core* core;

// Two blocks of UB's slack hold the compare register, so that it has a shadow too.
constexpr int64_t kRegisterOffset = -64;

const char* NameOf(Space space);
Memory& Local(Space space);
inline bool IsGlobal(Tensor tensor) { return SpaceOf(tensor) == Space::kGlobal; }
// Whether it is in a memory of the other kind of core, so that this one skips the instruction.
bool IsElsewhere(Tensor tensor);

int32_t Here(const char* name);
// Lets the other cores run. If none can, the run ends with `why`.
void WaitUntil(const char* name, const char* why, std::function<bool()> is_over);
void RunCores(double seconds, int64_t bytes);
[[noreturn]] void EndRun(const char* stop, int32_t site, const std::string& words = "");
[[noreturn]] void EndRun(const Finding& hazard);
void EndQueues();
// A kernel's own constants and variables, which lie in global memory on the chip.
bool IsStatic(const void* address);
// Before a read of global memory: a core that reads the same again and again lets the others run.
void Poll(const void* address, int64_t size);

void AddFlag(EventKind kind, Pipe from, Pipe to, int32_t id, int32_t site);

}  // namespace opscope
