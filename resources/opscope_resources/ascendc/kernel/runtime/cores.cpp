// Cores take turns, each until it ends or waits, so that a run repeats exactly.
#include <sys/mman.h>

#include <utility>

#include <algorithm>
#include <cstring>

#include "core.h"

extern "C" char __executable_start, etext, _end;

int64_t block_idx, block_num;

namespace opscope {
namespace {

constexpr size_t kStackBytes = 1 << 23, kGuardBytes = 1 << 16;
constexpr uint8_t kAlike = 2;  // the `Scope` of a signal to all vector cores

ucontext_t scheduler;
// What ended cores have left for the next.
std::vector<std::pair<Memory*, char*>> spare;

void Play() {
  opscope_kernel(launch.arguments.data(), launch.arguments.size());
  EndQueues();
  core->has_ended = true;
}

void Start() {
  if (spare.empty()) {
    void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) throw std::bad_alloc();
    mprotect(stack, kGuardBytes, PROT_NONE);
    spare.emplace_back(&memories.Add("UB", 0, false, launch.ub_size), static_cast<char*>(stack));
  }
  std::tie(core->ub, core->stack) = spare.back();
  spare.pop_back();
  core->ub->Undefine(kRegisterOffset, core->ub->size);
  std::memset(core->ub->origins, 0, core->ub->size);
  core->stack_end = reinterpret_cast<uintptr_t>(core->stack + kStackBytes);
  core->context = std::make_unique<ucontext_t>();
  getcontext(core->context.get());
  core->context->uc_stack = {core->stack, 0, kStackBytes};
  core->context->uc_link = &scheduler;
  makecontext(core->context.get(), Play, 0);
}

void Resume(Core& next) {
  core = &next;
  block_idx = core->number, block_num = launch.blocks;
  if (!core->context) Start();
  swapcontext(&scheduler, core->context.get());
  tape.Flush();
  if (!core->has_ended) return;
  spare.emplace_back(core->ub, core->stack);
  core->buffers = {}, core->queues = {}, core->context = {};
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

int32_t Here(const char* name) { return record.Site(name, core->stack_end); }

void RunCores(double seconds, int64_t bytes) {
  WatchFor(OnSignal, seconds, bytes);
  std::vector<Core*> waiting;
  while (launch.stop.empty() && (std::ssize(launch.cores) < launch.blocks || !waiting.empty())) {
    auto ready = std::ranges::find_if(
        waiting, [](Core* each) { return !each->is_polling && each->may_go_on(); });
    Core* next;
    // Blocks beyond the chip's cores start only when a core is free.
    const bool may_start =
        std::ssize(launch.cores) < launch.blocks && std::ssize(waiting) < launch.physical_cores;
    if (ready == waiting.end() && may_start) {
      next = &launch.cores.emplace_back(Core{static_cast<int32_t>(launch.cores.size())});
    } else {
      if (ready == waiting.end()) ready = std::ranges::find_if(waiting, &Core::is_polling);
      if (ready == waiting.end()) (*(ready = waiting.begin()))->is_stuck = true;
      next = *ready;
      waiting.erase(ready);
    }
    Resume(*next);
    if (!next->has_ended) waiting.push_back(next);
  }
  StopWatching();
}

bool IsStatic(const void* address) { return address >= &__executable_start && address < &_end; }

void Poll(const void* address, int64_t size) {
  constexpr uint32_t kPatience = 256;
  auto& [last, count] = core->reads[reinterpret_cast<uintptr_t>(address) / 4 % 13];
  if (std::exchange(last, address) != address) count = 0;
  if (++count % kPatience) return;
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
  AddFlag(is_set ? EventKind::kSet : EventKind::kWait, from, to, id, Here(name));
}

void Order(const char* name, Pipe earlier, Pipe later) {
  AddFlag(EventKind::kOrder, earlier, later, 0, Here(name));
}

uint8_t& ReservedEvents(Pipe from, Pipe to) {
  return core->reserved_events[static_cast<int>(from) & 7][static_cast<int>(to) & 7];
}

void SignalCores(const char* name, int32_t flag, Pipe after) {
  AddFlag(EventKind::kSignal, after, Pipe{kAlike}, flag, Here(name));
  ++core->signals_sent[flag];
}

void AwaitCores(const char* name, int32_t flag) {
  const int32_t site = Here(name);
  const int64_t round = ++core->signals_heard[flag];
  const auto has_sent = [=](Core& other) { return other.signals_sent[flag] >= round; };
  core->may_go_on = [=] {
    return std::ssize(launch.cores) == launch.blocks && std::ranges::all_of(launch.cores, has_sent);
  };
  if (!core->may_go_on()) swapcontext(core->context.get(), &scheduler);
  if (core->is_stuck) {
    const auto late = std::ranges::find_if_not(launch.cores, has_sent);
    const std::string why = late != launch.cores.end()
                                ? "core " + std::to_string(late->number) + " never gets there"
                                : std::to_string(launch.blocks) + " blocks cannot meet on " +
                                      std::to_string(launch.physical_cores) + " cores";
    EndRun({"STUCK", site, core->number, Pipe::kS, "", nullptr, 0, 0, why});
  }
  AddFlag(EventKind::kAwait, Pipe::kS, Pipe::kS, flag, site);
}

}  // namespace opscope
