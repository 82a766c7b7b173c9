// Comparisons and selection. Bits follow their elements in order, the least significant first.
#include "repeats.h"

namespace opscope {
namespace {

bool Holds(Comparison comparison, double a, double b) {
  const bool results[] = {a<b, a> b, a == b, a <= b, a >= b, a != b};
  return results[static_cast<int>(comparison)];
}

}  // namespace

Tensor CompareRegister() { return {Local(Space::kUb).data + kRegisterOffset}; }

void MoveCompareRegister(Tensor tensor, bool is_set) {
  if (core->is_cube) return;
  constexpr int kBytes = 16;
  Instruction move(is_set ? "SetCmpMask" : "GetCmpMask");
  const View from = move.Read(is_set ? tensor : CompareRegister(), {kBytes});
  move.Write(is_set ? CompareRegister() : tensor, {kBytes}).CopyFrom(0, from, 0, kBytes);
}

// It ignores the mask, and a count's last part that fills no repeat is silently left out.
void CompareInto(Tensor bits, Operand a, Operand b, Comparison comparison, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction(b.is_scalar ? "CompareScalar" : "Compare");
  Repeats repeats(extent, BitsOf(a.tensor.type));
  if (repeats.is_dense && repeats.last) {
    const std::string words = "leaves out its last " + std::to_string(repeats.last) +
                              " elements, as its count must fill repeats of 256 bytes";
    record.Report(
        {"MALFORMED", instruction.site(), core->number, Pipe::kV, "", nullptr, 0, 0, words}, true);
  }
  repeats.TakeWholeRepeats();
  const Lanes first = repeats.Read(instruction, a), second = repeats.Read(instruction, b);
  const View to = instruction.Write(bits, {repeats.count * repeats.width / 8});
  for (int64_t byte = 0; byte < repeats.count * repeats.width / 8; ++byte) {
    uint8_t found = 0, undefined = 0, origin = 0;
    const int64_t repeat = 8 * byte / repeats.width, start = 8 * byte % repeats.width;
    for (int bit = 0; bit < 8; ++bit) {
      const Value x = first.Get(repeat, start + bit), y = second.Get(repeat, start + bit);
      found |= Holds(comparison, x.number, y.number) << bit;
      undefined |= (x.origin || y.origin) << bit;
      origin = origin ? origin : x.origin ? x.origin : y.origin;
    }
    to.data[byte] = found;
    to.MarkBits(byte, undefined, origin);
  }
}

void Choose(Operand dst, Tensor bits, bool bits_repeat, Operand a, Operand b, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction("Select");
  const int size = SizeOf(dst.tensor.type);
  const Repeats repeats(extent, 8 * size);
  int64_t used =
      (bits_repeat ? std::min<int64_t>(repeats.count, 1) : repeats.count) * repeats.width;
  if (repeats.last && (!bits_repeat || repeats.count == 1)) used -= repeats.width - repeats.last;
  const View mask = instruction.Read(bits, {(used + 7) / 8});
  const Lanes first = repeats.Read(instruction, a), second = repeats.Read(instruction, b);
  const Lanes to = repeats.Write(instruction, dst);
  // The destination may be where the bits are.
  std::vector<uint8_t> takes(used), origins(used);
  for (int64_t bit = 0; bit < used; ++bit) {
    takes[bit] = mask.data[bit / 8] >> bit % 8 & 1;
    origins[bit] = mask.Origin(bit / 8, 1, 1 << bit % 8);
  }
  repeats.ForEachRun({&to, &first, &second}, [&](int64_t repeat, int64_t start, int count) {
    for (int64_t at = start; at < start + count; ++at) {
      const int64_t bit = bits_repeat ? at % repeats.width : repeat * repeats.width + at;
      const Lanes& from = takes[bit] ? first : second;
      to.view.CopyFrom(to.Offset(repeat, at), from.view, from.Offset(repeat, at), size);
      if (origins[bit]) to.view.Mark(to.Offset(repeat, at), size, origins[bit]);
    }
  });
}

}  // namespace opscope
