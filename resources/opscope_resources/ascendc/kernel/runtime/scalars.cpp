// Accesses by the scalar pipe. Kernels are compiled with the thread sanitizer's instrumentation,
// and these functions stand in for its library, so that raw pointers are seen too.
#include <utility>

#include "instruction.h"

namespace opscope {
namespace {

constexpr int64_t kCacheLine = 64;

// Junk that a scalar read has taken. It is to blame, unless the next access only copies it in UB.
struct Carried {
  uint8_t origin = 0, bytes[8];
  int32_t site, size;
  const Core* by;
} carried;
int64_t depth;  // of calls in the user's code, over all cores

void BlameCarried() {
  if (carried.origin) Blame(std::exchange(carried.origin, 0), carried.site);
}

// The origin of the junk in this value, if it is what was just read.
uint8_t TakeCarried(const void* value, int size) {
  const bool is_copy = carried.origin && value && carried.by == core && carried.size == size &&
                       !std::memcmp(carried.bytes, value, size);
  return is_copy ? std::exchange(carried.origin, 0) : (BlameCarried(), 0);
}

View Loading(const char* name, Tensor element, int size, bool is_ordered) {
  Instruction load(name, Pipe::kS, is_ordered);
  const View view = load.Read(element, {size}, 1);
  BlameCarried();
  if (const uint8_t origin = view.Origin(0, size)) {
    carried = {origin, {}, load.site(), size, core};
    std::memcpy(carried.bytes, view.data, std::min(size, 8));
    if (size > 8) BlameCarried();
  }
  return view;
}

View Storing(const char* name, Tensor element, int size, bool is_ordered, const void* value) {
  Instruction store(name, Pipe::kS, is_ordered);
  const View view = store.Reach(element, {size}, EventKind::kWrite, 1);
  const Memory& memory = *memories.Find(element.address);
  const int64_t offset = element.address - memory.data;
  const bool is_same = value && !memory.undefined[offset] && !std::memcmp(view.data, value, size);
  const EventKind kind = memory.is_global && is_same ? EventKind::kRewrite : EventKind::kWrite;
  store.Log(view, 0, {size}, kind);
  view.Mark(0, size, TakeCarried(memory.is_global ? nullptr : value, size));
  // It goes through the core's own cache, which writes back whole lines. These are a memory apart.
  if (memory.is_global && offset >= 0) {
    const int32_t site = Here("a scalar store");
    record.AddScalar({kind, Pipe::kS, 0, core->number, site, record.NextInstruction(),
                      memory.number + 1, 0, offset / kCacheLine * kCacheLine},
                     kCacheLine);
  }
  return view;
}

void Raw(void* address, int size, bool writes) {
  if (!writes && core && IsStatic(address)) {
    // Only a loop that does nothing else waits; the variable might be meant for this core alone.
    static int32_t previous;
    if (record.NextInstruction() == previous + 1) Poll(address, size);
    previous = record.NextInstruction();
  }
  if (!memories.Find(address)) return;
  const bool is_referenced = address == core->referenced;
  const char* name = is_referenced ? "operator()" : "a pointer";
  const Tensor element{static_cast<uint8_t*>(address)};
  writes ? Storing(name, element, size, is_referenced, nullptr)
         : Loading(name, element, size, is_referenced);
}

}  // namespace

void Load(const char* name, Tensor element, void* value, int size) {
  std::memcpy(value, Loading(name, element, size, true).data, size);
}

void Store(const char* name, Tensor element, const void* value, int size) {
  std::memcpy(Storing(name, element, size, true, value).data, value, size);
}

void* Reference(Tensor element) {
  Instruction("operator()", Pipe::kS).Reach(element, {SizeOf(element.type)}, EventKind::kRead, 1);
  core->referenced = element.address;
  return element.address;
}

void ReadTiling(void* target, const uint8_t* source, uint64_t size) {
  const Memory* memory = memories.Find(source);
  if (!memory) return;
  const int64_t left = std::max<int64_t>(memory->data + memory->size - source, 0);
  std::memcpy(target, source, std::min<int64_t>(size, left));
}

}  // namespace opscope

extern "C" {

#define HOOKS(size)                                                                       \
  void __tsan_read##size(void* address) { opscope::Raw(address, size, false); }           \
  void __tsan_write##size(void* address) { opscope::Raw(address, size, true); }           \
  void __tsan_unaligned_read##size(void* address) { opscope::Raw(address, size, false); } \
  void __tsan_unaligned_write##size(void* address) { opscope::Raw(address, size, true); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(void* address, size_t size) { opscope::Raw(address, size, false); }
void __tsan_write_range(void* address, size_t size) { opscope::Raw(address, size, true); }
void* __tsan_memmove(void* to, void* from, size_t size) {
  __tsan_read_range(from, size), __tsan_write_range(to, size);
  return std::memmove(to, from, size);
}
void* __tsan_memcpy(void* to, void* from, size_t size) { return __tsan_memmove(to, from, size); }
void* __tsan_memset(void* to, int byte, size_t size) {
  __tsan_write_range(to, size);
  return std::memset(to, byte, size);
}
uint8_t __tsan_atomic8_load(const volatile uint8_t* flag, int) { return *flag; }
void __tsan_init() {}
void __tsan_func_entry(void*) { ++opscope::depth; }
void __tsan_func_exit() {
  if (!--opscope::depth) opscope::BlameCarried();
}
void __tsan_vptr_update(void*, void*) {}
void __tsan_vptr_read(void*) {}
}
