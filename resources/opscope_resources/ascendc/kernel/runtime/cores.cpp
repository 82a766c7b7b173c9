// Cores take turns, each until it ends or waits, so that a run repeats exactly.
#include <sys/mman.h>

#include <utility>

#include <algorithm>
#include <cstring>

#include "core.h"

extern "C" char __executable_start, etext, _end;

// A kernel whose code is the same for both kinds of core has only the usual entry.
extern "C" [[gnu::weak]] void opscope_kernel__cube(const opscope::Argument*, int);

int64_t block_idx, block_num;

namespace opscope {
namespace {

constexpr size_t kStackBytes = 1 << 23, kGuardBytes = 1 << 16;

ucontext_t scheduler;
// What ended cores have left for the next.
std::vector<char*> spare_stacks;
std::vector<Memory*> spare_memories[kSpaces];

void Play() {
  const auto entry = core->is_cube && opscope_kernel__cube ? opscope_kernel__cube : opscope_kernel;
  entry(launch.arguments.data(), launch.arguments.size());
  EndQueues();
  core->has_ended = true;
}

void Start() {
  if (spare_stacks.empty()) {
    void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) throw std::bad_alloc();
    mprotect(stack, kGuardBytes, PROT_NONE);
    spare_stacks.push_back(static_cast<char*>(stack));
  }
  core->stack = spare_stacks.back();
  spare_stacks.pop_back();
  core->stack_end = reinterpret_cast<uintptr_t>(core->stack + kStackBytes);
  core->context = std::make_unique<ucontext_t>();
  getcontext(core->context.get());
  core->context->uc_stack = {core->stack, 0, kStackBytes};
  core->context->uc_link = &scheduler;
  makecontext(core->context.get(), Play, 0);
}

void Resume(Core& next) {
  core = &next;
  block_idx = core->block, block_num = launch.blocks;
  if (!core->context) Start();
  swapcontext(&scheduler, core->context.get());
  tape.Flush();
  if (!core->has_ended) return;
  spare_stacks.push_back(core->stack);
  for (Memory* memory : core->local) {
    if (memory) spare_memories[static_cast<int>(memory->space)].push_back(memory);
  }
  core->matmuls = {};
  core->buffers = {}, core->queues = {}, core->context = {};
}

bool HasPipe(Pipe pipe) {
  if (pipe == Pipe::kV) return !core->is_cube;
  return core->is_cube || (pipe != Pipe::kM && pipe != Pipe::kMte1 && pipe != Pipe::kFix);
}

void AddBlock(int32_t block, std::vector<Core*>& waiting) {
  for (int32_t at = -launch.cubes; at < launch.vectors; ++at) {
    const auto number = static_cast<int32_t>(launch.cores.size());
    waiting.push_back(&launch.cores.emplace_back(Core{number, block, std::max(at, 0), at < 0}));
    waiting.back()->may_go_on = [] { return true; };
  }
}

void OnSignal(int signal) {
  const Frames frames = StackNow();
  if (signal != SIGPROF) EndRun("failure", record.Site("the kernel", frames), CrashWords(signal));
  // Frames 0 and 1 are this handler's. Inside the C library it may hold a lock, so try again.
  const auto at = reinterpret_cast<char*>(frames.size() > 3 ? frames[3] : 0);
  const auto after = reinterpret_cast<char*>(frames.size() > 2 ? frames[2] : 0);
  const auto is_ours = [](char* code) { return code >= &__executable_start && code < &etext; };
  if (core && !core->has_ended && (is_ours(after) || is_ours(at))) {
    EndRun("endless", record.Site("the kernel", frames));
  }
}

}  // namespace

Launch launch;
Core* core;

bool IsCubeCore() { return core->is_cube; }
int64_t SubBlock() { return core->sub_block; }
int64_t VectorCoresOfBlock() { return launch.vectors; }
Registers& CubeRegisters() { return core->registers; }

const char* NameOf(Space space) {
  constexpr const char* kNames[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
  return kNames[static_cast<int>(space)];
}

Space SpaceOf(Tensor tensor) {
  const Memory* memory = memories.Find(tensor.address);
  return memory ? memory->space : Space::kGlobal;
}

bool IsElsewhere(Tensor tensor) {
  const Space space = SpaceOf(tensor);
  if (space == Space::kGlobal || (space == Space::kL1 && core->is_client)) return false;
  return (space == Space::kUb) == core->is_cube;
}

Memory& Local(Space space) {
  const int at = static_cast<int>(space);
  if (core->local[at]) return *core->local[at];
  if (spare_memories[at].empty()) {
    const int32_t number = space == Space::kUb ? 0 : launch.first_local + at - 2;
    spare_memories[at].push_back(&memories.Add(NameOf(space), number, false, launch.sizes[at]));
  }
  Memory& memory = *(core->local[at] = spare_memories[at].back());
  spare_memories[at].pop_back();
  memory.space = space;
  memory.Undefine(kRegisterOffset, memory.size);
  std::memset(memory.origins, 0, memory.size);
  // A cube core has no UB, but may run code that is meant for its vector cores.
  memory.is_all_defined = core->is_cube && space == Space::kUb;
  if (memory.is_all_defined) std::memset(memory.data, 0, memory.size);
  return memory;
}

int32_t Here(const char* name) { return record.Site(name, core->stack_end); }

void RunCores(double seconds, int64_t bytes) {
  WatchFor(OnSignal, seconds, bytes);
  std::vector<Core*> waiting;
  std::map<int32_t, int> running;  // the cores of each block that have not ended
  for (int32_t started = 0; launch.stop.empty() && (started < launch.blocks || !waiting.empty());) {
    auto ready = std::ranges::find_if(
        waiting, [](Core* each) { return !each->is_polling && each->may_go_on(); });
    // Blocks beyond the chip's cores start only when a block has ended.
    if (ready == waiting.end() && started < launch.blocks &&
        std::ssize(running) < launch.physical_blocks) {
      running[started] = launch.cubes + launch.vectors;
      AddBlock(started++, waiting);
      continue;
    }
    if (ready == waiting.end()) ready = std::ranges::find_if(waiting, &Core::is_polling);
    if (ready == waiting.end()) {
      // A cube core that serves only waits for its clients, so the fault is theirs.
      ready = std::ranges::find_if(waiting,
                                   [](Core* each) { return !each->is_cube || !each->servings; });
      (*(ready = ready == waiting.end() ? waiting.begin() : ready))->is_stuck = true;
    }
    Core* next = *ready;
    waiting.erase(ready);
    Resume(*next);
    if (!next->has_ended) {
      waiting.push_back(next);
    } else if (!--running[next->block]) {
      running.erase(next->block);
    }
  }
  StopWatching();
}

bool IsStatic(const void* address) { return address >= &__executable_start && address < &_end; }

void Poll(const void* address, int64_t size) {
  constexpr uint32_t kPatience = 256;
  auto& [last, count] = core->reads[reinterpret_cast<uintptr_t>(address) / 4 % 13];
  if (std::exchange(last, address) != address) count = 0;
  if (++count % kPatience || core->is_lent) return;
  const std::string before(static_cast<const char*>(address), std::min<int64_t>(size, 4096));
  core->is_polling = true;
  swapcontext(core->context.get(), &scheduler);
  core->is_polling = false;
  if (std::memcmp(before.data(), address, before.size())) launch.polled_at = Here("a read");
}

void EndRun(const char* stop, int32_t site, const std::string& words) {
  launch.stop = stop, launch.words = words;
  launch.stop_site = site, launch.stop_core = core->number;
  setcontext(&scheduler);
  __builtin_unreachable();
}

void EndRun(const Finding& hazard) {
  record.Report(hazard);
  EndRun("hazard", hazard.site);
}

void Fail(const char* name, const char* words) { EndRun("failure", Here(name), words); }
void Unsupported(const char* name, const char* words) { EndRun("unsupported", Here(name), words); }

uint8_t* Workspace() { return launch.workspace; }

void AddFlag(EventKind kind, Pipe from, Pipe to, int32_t id, int32_t site) {
  record.Add({kind, from, static_cast<uint8_t>(to), core->number, site, record.NextInstruction(),
              id, 0, 0});
}

void Flag(bool is_set, Pipe from, Pipe to, int32_t id) {
  const char* name = is_set ? "SetFlag" : "WaitFlag";
  if (id < 0 || id > 7) Fail(name, "takes an event from 0 to 7");
  if (!HasPipe(from) || !HasPipe(to)) return;
  AddFlag(is_set ? EventKind::kSet : EventKind::kWait, from, to, id, Here(name));
}

void Order(const char* name, Pipe earlier, Pipe later) {
  AddFlag(EventKind::kOrder, earlier, later, 0, Here(name));
}

uint8_t& ReservedEvents(Pipe from, Pipe to) {
  return core->reserved_events[static_cast<int>(from) & 7][static_cast<int>(to) & 7];
}

void WaitUntil(const char* name, const char* why, std::function<bool()> is_over) {
  core->may_go_on = std::move(is_over);
  if (!core->may_go_on()) swapcontext(core->context.get(), &scheduler);
  if (core->is_stuck && why)
    EndRun({"STUCK", Here(name), core->number, Pipe::kS, "", nullptr, 0, 0, why});
}

}  // namespace opscope
