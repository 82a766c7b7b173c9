#include "repeats.h"

namespace opscope {

void SetMask(uint64_t high, uint64_t low) { core->mask[0] = low, core->mask[1] = high; }
void SetCounterMode(bool is_on) { core->counter_mode = is_on; }

void SetMaskLength(uint64_t length) {
  const auto ones = [](uint64_t count) { return count >= 64 ? ~0ull : (1ull << count) - 1; };
  if (core->counter_mode) return SetMask(0, length);
  if (length > 128) Fail("a vector instruction", "has a mask of more than a repeat's 128 elements");
  SetMask(length > 64 ? ones(length - 64) : 0, ones(length));
}

Repeats::Repeats(const Extent& extent, int widest_bits)
    : width(2048 / widest_bits),
      count(std::max(extent.repeats, 0)),
      is_dense(extent.form == Extent::kCount) {
  if (extent.form == Extent::kFirst) SetMaskLength(extent.words[0]);
  if (extent.form == Extent::kBits) SetMask(extent.words[1], extent.words[0]);
  if (!is_dense && !core->counter_mode) {
    mask_[0] = core->mask[0], mask_[1] = core->mask[1];
    return;
  }
  // A negative count is a large one to the chip.
  const int64_t total = static_cast<uint32_t>(is_dense ? extent.words[0] : core->mask[0]);
  count = (total + width - 1) / width, last = total % width;
  if (is_dense) SetCounterMode(false), SetMask(~0ull, ~0ull);
}

void Repeats::TakeWholeRepeats() {
  count -= is_dense && last;
  last = 0, mask_[0] = mask_[1] = ~0ull;
}

Lanes Repeats::Access(Instruction& instruction, const Operand& operand, bool reads) const {
  const int bits = BitsOf(operand.tensor.type);
  Lanes lanes{
      {}, bits, 32ll * operand.block_stride, 32ll * operand.repeat_stride, operand.is_scalar};
  if (operand.is_scalar) {
    lanes.view.data = reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(&operand.bits));
    lanes.view.type = operand.tensor.type;
    return lanes;
  }
  const auto area = [&](int64_t elements, int64_t repeats) {
    const int64_t bytes = (elements * bits + 7) / 8;
    if (operand.block_stride == 1 || bytes <= 32) return Area{bytes, repeats, lanes.repeat_stride};
    return Area{32, (bytes + 31) / 32, lanes.block_stride, repeats, lanes.repeat_stride};
  };
  int taken = width;
  while (taken && !IsTaken(-1, taken - 1)) --taken;
  if (is_dense) lanes.repeat_stride = width * bits / 8;
  const Area whole = is_dense ? area(Total(), 1) : area(taken, count - (last > 0));
  const Area tail = is_dense ? Area{0} : area(last, 1);
  const int64_t then = (count - 1) * lanes.repeat_stride;
  if (!is_dense) {
    tape.lanes = {taken, static_cast<int64_t>(mask_[0]), static_cast<int64_t>(mask_[1]),
                  operand.block_stride, operand.repeat_stride};
  }
  lanes.view = reads ? instruction.Read(operand.tensor, whole, 32, then, tail)
                     : instruction.Write(operand.tensor, whole, 32, then, tail);
  tape.lanes = {};
  return lanes;
}

Lanes Repeats::Read(Instruction& instruction, const Operand& operand) const {
  return Access(instruction, operand, true);
}

Lanes Repeats::Write(Instruction& instruction, const Operand& operand) const {
  return Access(instruction, operand, false);
}

}  // namespace opscope
