// A core's memories and the tensors in global memory, each with a shadow of which bits hold a
// value.
//
// Every memory lies in the middle of its own wide slot of address space. So an address tells whose
// it is, even well past the end, and the low 32 bits of an address in UB are its offset.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "abi.h"

namespace opscope {

constexpr uint8_t kUndefined = 0xff;  // as data too, where it reads as NaN or -1

struct Memory {
  std::string name;
  int32_t number;  // in the trace
  bool is_global;
  int64_t size;
  int64_t before, after;  // how far outside an access may go without ending the run
  uint8_t* data;
  uint8_t* undefined;  // for each byte, its bits that hold no value
  uint8_t* origins;    // and which suspect they came from; 0 if nothing has read them yet
  bool is_all_defined = false;
  bool is_output = false, was_written = false, assumed_cleared = false;
  Space space = Space::kGlobal;

  void Undefine(int64_t start, int64_t stop);
};

class Memories {
 public:
  void Reserve(int slots);
  Memory& Add(const std::string& name, int32_t number, bool is_global, int64_t size);

  Memory* Find(const void* address) {
    const uint64_t slot = (reinterpret_cast<uintptr_t>(address) - base_) >> kSlotBits;
    return slot < count_ ? &all_[slot] : nullptr;
  }
  std::deque<Memory>& All() { return all_; }

 private:
  static constexpr int kSlotBits = 34;

  uintptr_t base_ = 0;
  uint64_t count_ = 0;
  std::deque<Memory> all_;
};

extern Memories memories;

}  // namespace opscope
