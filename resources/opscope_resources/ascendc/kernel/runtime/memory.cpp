#include "memory.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace opscope {
namespace {

constexpr int64_t kGlobalSlack = 1 << 16, kUbSlack = 1 << 20, kPage = 1 << 16;

uint8_t* Map(void* where, uint64_t size, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (where ? MAP_FIXED : 0);
  void* start = mmap(where, size, protection, flags, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  if (protection != PROT_NONE && size > 1 << 22) madvise(start, size, MADV_HUGEPAGE);
  return static_cast<uint8_t*>(start);
}

}  // namespace

Memories memories;

void Memory::Undefine(int64_t start, int64_t stop) {
  std::memset(data + start, kUndefined, stop - start);
  std::memset(undefined + start, kUndefined, stop - start);
}

void Memories::Reserve(int slots) {
  const auto start =
      reinterpret_cast<uintptr_t>(Map(nullptr, (slots + 1ull) << kSlotBits, PROT_NONE));
  base_ = ((start >> kSlotBits) + 1) << kSlotBits;
}

Memory& Memories::Add(const std::string& name, int32_t number, bool is_global, int64_t size) {
  const int64_t before = kGlobalSlack, after = is_global ? kGlobalSlack : kUbSlack;
  const int64_t whole = (before + size + after + kPage) / kPage * kPage;
  const uintptr_t middle = base_ + (count_ << kSlotBits) + (1ull << (kSlotBits - 1));
  const auto mapped = [&](void* where) {
    return Map(where, whole, PROT_READ | PROT_WRITE) + before;
  };
  all_.push_back({name, number, is_global, size, before, after,
                  mapped(reinterpret_cast<void*>(middle - before)), mapped(nullptr),
                  mapped(nullptr)});
  count_ = all_.size();
  return all_.back();
}

}  // namespace opscope
