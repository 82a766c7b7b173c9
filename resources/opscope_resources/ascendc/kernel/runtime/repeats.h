// Which elements a vector instruction takes, and where each operand has them.
//
// A repeat is 8 blocks of 32 bytes of the widest operand. Block `b` of repeat `r` lies
// 32 * (r * repeat_stride + b * block_stride) bytes from an operand's start.
#pragma once

#include <algorithm>

#include "instruction.h"

namespace opscope {

constexpr int kMaxRun = 256;  // elements that are worked on at a time

struct Lanes {
  View view;
  int bits;
  int64_t block_stride, repeat_stride;  // in bytes
  bool is_scalar;

  // Of the byte that holds this element.
  int64_t Offset(int64_t repeat, int64_t element) const {
    if (is_scalar) return 0;
    const int64_t byte = element * bits / 8;
    return repeat * repeat_stride + byte / 32 * block_stride + byte % 32;
  }
  Value Get(int64_t repeat, int64_t element) const { return view.Get(Offset(repeat, element)); }
};

class Repeats {
 public:
  Repeats(const Extent& extent, int widest_bits);

  // `operand` must outlive the result, if it is a scalar.
  Lanes Read(Instruction& instruction, const Operand& operand) const;
  Lanes Write(Instruction& instruction, const Operand& operand) const;
  void TakeWholeRepeats();

  bool IsTaken(int64_t repeat, int element) const {
    if (repeat == count - 1 && last) return element < last;
    return element >= 128 || mask_[element / 64] >> element % 64 & 1;
  }
  // Calls `visit(repeat, first, count)` for stretches that are contiguous in all the operands.
  template <typename Visit>
  void ForEachRun(std::initializer_list<const Lanes*> operands, Visit visit) const;

  int width;      // elements in a repeat
  int64_t count;  // of repeats
  int last = 0;   // elements in the last repeat, where a count ends within it
  bool is_dense;  // a count form, whose operands have no gaps

 private:
  Lanes Access(Instruction& instruction, const Operand& operand, bool reads) const;
  int64_t Total() const { return last ? (count - 1) * width + last : count * width; }

  uint64_t mask_[2] = {~0ull, ~0ull};
};

template <typename Visit>
void Repeats::ForEachRun(std::initializer_list<const Lanes*> operands, Visit visit) const {
  if (is_dense) {
    for (int64_t first = 0; first < Total(); first += kMaxRun) {
      visit(0, first, std::min<int64_t>(kMaxRun, Total() - first));
    }
    return;
  }
  const bool has_gaps = std::ranges::any_of(
      operands, [](auto* each) { return !each->is_scalar && each->block_stride != 32; });
  const int most = has_gaps ? width / 8 : width;
  for (int64_t repeat = 0; repeat < count; ++repeat) {
    for (int first = 0, end; first < width; first = std::max(end, first + 1)) {
      end = first;
      while (end < (first / most + 1) * most && IsTaken(repeat, end)) ++end;
      if (end > first) visit(repeat, first, end - first);
    }
  }
}

}  // namespace opscope
