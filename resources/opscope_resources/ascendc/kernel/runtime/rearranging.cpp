// Gathers, broadcasts and transposes, which move elements and compute nothing.
#include "repeats.h"

namespace opscope {

void GatherElements(Operand dst, Tensor source, Tensor offsets, uint32_t base, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction("Gather");
  const int size = SizeOf(dst.tensor.type);
  const Repeats repeats(extent, 8 * size);
  const Lanes to = repeats.Write(instruction, dst);
  std::vector<std::pair<int64_t, int64_t>> taken;  // each element's place in `dst` and in `offsets`
  repeats.ForEachRun({&to}, [&](int64_t repeat, int64_t first, int count) {
    for (int64_t at = first; at < first + count; ++at) {
      taken.emplace_back(to.Offset(repeat, at), 4 * (repeat * repeats.width + at));
    }
  });
  if (taken.empty()) return;
  const View places = instruction.Read(offsets, {taken.back().second + 4});
  // Where an offset is junk, so is the element, wherever the chip may read it.
  std::vector<Value> found;
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (const auto& [target, at] : taken) {
    Value place = places.Get(at);
    place.number = static_cast<int32_t>(static_cast<uint32_t>(place.number) + base);
    if (!place.origin)
      low = std::min<int64_t>(low, place.number), high = std::max<int64_t>(high, place.number);
    if (!place.origin && static_cast<int64_t>(place.number) % size) {
      record.Report(instruction.About("MISALIGNED", "has an offset for an element of", to.view,
                                      size, std::to_string(size)));
    }
    found.push_back(place);
  }
  if (low <= high) source.address += low;
  const View from = instruction.Read(source, {low <= high ? high - low + size : 0}, 1);
  for (size_t at = 0; at < taken.size(); ++at) {
    found[at].origin ? to.view.Mark(taken[at].first, size, found[at].origin)
                     : to.view.CopyFrom(taken[at].first, from, found[at].number - low, size);
  }
}

uint64_t GatherByMask(Tensor dst, Operand source, const Operand* pattern, int fixed, uint32_t count,
                      int32_t repeats) {
  if (core->is_cube) return 0;
  Instruction instruction("GatherMask");
  if (!pattern && (fixed < 1 || fixed > 7)) instruction.Fail("takes a pattern from 1 to 7");
  SetCounterMode(false), SetMask(~0ull, ~0ull);
  const int size = SizeOf(dst.type);
  const int64_t bytes = int64_t{count} * size;
  Lanes from{{}, 8 * size, 32ll * source.block_stride, 32ll * source.repeat_stride, false};
  from.view = instruction.Read(source.tensor, source.block_stride == 1
                                                  ? Area{bytes, repeats, from.repeat_stride}
                                                  : Area{32, (bytes + 31) / 32, from.block_stride,
                                                         repeats, from.repeat_stride});
  const int64_t pitch = pattern ? 32ll * pattern->repeat_stride : 0;
  const View bits =
      pattern ? instruction.Read(pattern->tensor, {(count + 7ll) / 8, repeats, pitch}) : View{};
  std::vector<int64_t> kept;
  uint8_t doubt = 0;  // after a bit that is junk, so is the place of every element
  size_t certain = 0;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (int64_t at = 0; at < count; ++at) {
      constexpr uint8_t kFixed[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
      const int64_t byte = repeat * pitch + at / 8;
      if (pattern && !doubt) doubt = bits.Origin(byte, 1, 1 << at % 8);
      if ((pattern ? bits.data[byte] : kFixed[fixed]) >> at % 8 & 1)
        kept.push_back(from.Offset(repeat, at));
      if (!doubt) certain = kept.size();
    }
  }
  const View to = instruction.Write(dst, {std::ssize(kept) * size});
  for (size_t at = 0; at < kept.size(); ++at) {
    to.CopyFrom(at * size, from.view, kept[at], size);
    if (at >= certain) to.Mark(at * size, size, doubt);
  }
  return kept.size();
}

void FillBlocks(Operand dst, Tensor source, int32_t repeats) {
  if (core->is_cube) return;
  Instruction instruction("Brcb");
  const int size = SizeOf(source.type);
  const Area area{32, 8, 32ll * std::max(dst.block_stride, 1u), repeats, 32ll * dst.repeat_stride};
  const View from = instruction.Read(source, {8ll * repeats * size}),
             to = instruction.Write(dst.tensor, area);
  int64_t element = 0;
  area.ForEachRun([&](int64_t block, int64_t) {
    for (int at = 0; at < 32; at += size) to.CopyFrom(block + at, from, element * size, size);
    ++element;
  });
}

// Element `column` of source block `row` goes to place `row` of the column's block. A column of
// 32-bit elements takes two blocks, and one of bytes takes half of one.
void TransposeBlocks(const char* name, const Tensor* dst, const Tensor* source, int32_t repeats,
                     int32_t dst_stride, int32_t source_stride, bool dst_high, bool source_high) {
  if (core->is_cube) return;
  if (!repeats) return;
  Instruction instruction(name);
  const int size = SizeOf(dst->type), columns = size == 1 ? 16 : 32 / size;
  const int64_t to_pitch = 32ll * dst_stride, from_pitch = 32ll * source_stride;
  View to[16], from[16];
  // A single repeat starts one stride on.
  const auto moved = [&](Tensor tensor, int64_t pitch) {
    return tensor.address += repeats == 1 ? pitch : 0, tensor;
  };
  for (int row = 0; row < 16; ++row)
    from[row] = instruction.Read(moved(source[row], from_pitch), {32, repeats, from_pitch});
  for (int row = 0; row < 16; ++row)
    to[row] = instruction.Write(moved(dst[row], to_pitch), {32, repeats, to_pitch});
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    uint8_t data[16][32], origins[16][16];  // a repeat may be in place
    const int skipped = size == 1 && source_high ? 16 : 0;
    for (int row = 0; row < 16; ++row) {
      std::memcpy(data[row], from[row].data + repeat * from_pitch, 32);
      for (int column = 0; column < columns; ++column) {
        origins[row][column] =
            from[row].Origin(repeat * from_pitch + skipped + column * size, size);
      }
    }
    for (int row = 0; row < 16; ++row) {
      for (int column = 0; column < columns; ++column) {
        const int place =
            size == 1 ? 32 * column + 16 * dst_high + row : (16 * column + row) * size;
        const View& block = to[place / 32];
        const int64_t offset = repeat * to_pitch + place % 32;
        std::memcpy(block.data + offset, data[row] + skipped + column * size, size);
        block.Mark(offset, size, origins[row][column]);
      }
    }
  }
}

void Stretch(Tensor dst, Tensor source, const int64_t* to_shape, const int64_t* from_shape) {
  if (core->is_cube) return;
  Instruction instruction("Broadcast");
  const int size = SizeOf(dst.type);
  for (int axis = 0; axis < 2; ++axis) {
    if (from_shape[axis] != 1 && from_shape[axis] != to_shape[axis])
      instruction.Fail("stretches only an axis of length 1");
  }
  const View from = instruction.Read(source, {from_shape[0] * from_shape[1] * size});
  const View to = instruction.Write(dst, {to_shape[0] * to_shape[1] * size});
  for (int64_t at = to_shape[0] * to_shape[1] - 1; at >= 0; --at) {
    const int64_t row = at / to_shape[1] % from_shape[0], column = at % to_shape[1] % from_shape[1];
    to.CopyFrom(at * size, from, (row * from_shape[1] + column) * size, size);
  }
}

}  // namespace opscope
