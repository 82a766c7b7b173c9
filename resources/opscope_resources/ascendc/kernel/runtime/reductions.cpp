// Sums and extremes. A sum is a binary tree, rounded to the type at each step.
#include <optional>

#include "repeats.h"

namespace opscope {
namespace {

struct Folded {
  Value value;
  uint32_t index;
};
using Terms = std::vector<std::optional<Folded>>;  // empty where the mask leaves an element out

double Rounded(double number, Type type) {
  uint8_t bytes[8];
  if (type == Type::kF32) return static_cast<float>(number);
  return StoreOne(type, bytes, number), LoadOne(type, bytes);
}

// Of equal extremes the first is taken.
Folded Join(Fold fold, Type type, const Folded& a, const Folded& b) {
  const double x = a.value.number, y = b.value.number;
  const uint8_t origin = a.value.origin ? a.value.origin : b.value.origin;
  if (fold != Fold::kMax && fold != Fold::kMin) return {{Rounded(x + y, type), origin}, 0};
  const bool keeps = x != x || (fold == Fold::kMax ? x >= y : x <= y);
  return {{keeps ? x : y, origin}, keeps ? a.index : b.index};
}

std::optional<Folded> Tree(Fold fold, Type type, Terms& terms) {
  for (size_t step = 1; step < terms.size(); step *= 2) {
    for (size_t at = 0; at + step < terms.size(); at += 2 * step) {
      auto &a = terms[at], &b = terms[at + step];
      a = a && b ? Join(fold, type, *a, *b) : a ? a : b;
    }
  }
  return terms.empty() ? std::nullopt : terms[0];
}

std::optional<Folded> FoldPart(Fold fold, const Repeats& repeats, const Lanes& from, int64_t repeat,
                               int first, int count) {
  static Terms terms;
  terms.assign(count, std::nullopt);
  for (int at = first; at < first + count; ++at) {
    if (repeats.IsTaken(repeat, at)) terms[at - first] = Folded{from.Get(repeat, at), uint32_t(at)};
  }
  return Tree(fold, from.view.type, terms);
}

// An index is stored as its bits, in an element of the data's size.
void SetIndex(const View& to, int64_t offset, int size, const Folded& found) {
  std::memcpy(to.data + offset, &found.index, size);
  to.Mark(offset, size, found.value.origin);
}

void Remember(const Folded& found) {
  core->last_fold = found.value.number, core->last_index = found.index;
}

void RequireFloats(const Instruction& instruction, Type type) {
  if (launch.checks_types && type != Type::kF16 && type != Type::kF32) {
    instruction.Fail(std::string("does not take ") + NameOf(type) + " on this chip");
  }
}

}  // namespace

void FoldRepeats(const char* name, Fold fold, Tensor dst, int32_t dst_stride, Operand source,
                 Extent extent, ResultOrder order) {
  if (core->is_cube) return;
  Instruction instruction(name);
  RequireFloats(instruction, dst.type);
  const int size = SizeOf(dst.type);
  const int unit = order == ResultOrder::kValue   ? size
                   : order == ResultOrder::kIndex ? 4
                                                  : 2 * size;
  const Repeats repeats(extent, 8 * size);
  const Lanes from = repeats.Read(instruction, source);
  const View to = instruction.Write(dst, {unit, repeats.count, int64_t{unit} * dst_stride}, unit);
  std::optional<Folded> all;
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    auto found = FoldPart(fold, repeats, from, repeat, 0, repeats.width);
    if (!found) return;
    const int64_t at = repeat * unit * dst_stride;
    if (order != ResultOrder::kIndex)
      to.Set(at + (order == ResultOrder::kIndexValue) * size, found->value);
    if (order != ResultOrder::kValue) {
      SetIndex(to, at + (order == ResultOrder::kValueIndex) * size,
               order == ResultOrder::kIndex ? 4 : size, *found);
    }
    found->index += repeat * repeats.width;
    Remember(*(all = all ? Join(fold, dst.type, *all, *found) : found));
  }
}

void FoldGroups(const char* name, Fold fold, bool pairs, Tensor dst, int32_t dst_stride,
                Operand source, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction(name);
  RequireFloats(instruction, dst.type);
  const int size = SizeOf(dst.type);
  const Repeats repeats(extent, 8 * size);
  const int group = pairs ? 2 : repeats.width / 8, groups = repeats.width / group;
  const int64_t pitch = int64_t{groups} * size * dst_stride;
  int taken = repeats.width;
  while (taken && !repeats.IsTaken(-1, taken - 1)) --taken;
  const auto bytes = [&](int elements) { return (elements + group - 1) / group * size; };
  const Lanes from = repeats.Read(instruction, source);
  const View to =
      instruction.Write(dst, {bytes(taken), repeats.count - (repeats.last > 0), pitch},
                        std::min(8 * size, 32), (repeats.count - 1) * pitch, {bytes(repeats.last)});
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    for (int at = 0; at < groups; ++at) {
      const auto found = FoldPart(fold, repeats, from, repeat, at * group, group);
      if (found) to.Set(repeat * pitch + at * size, found->value);
    }
  }
}

// The count form adds its repeats in order, and the mask form as a tree.
void FoldAll(const char* name, Fold fold, Tensor dst, Operand source, Extent extent, bool index) {
  if (core->is_cube) return;
  Instruction instruction(name);
  RequireFloats(instruction, dst.type);
  const int size = SizeOf(dst.type);
  const Repeats repeats(extent, 8 * size);
  const Lanes from = repeats.Read(instruction, source);
  const bool in_order = fold == Fold::kSum && repeats.is_dense;
  Terms parts;
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    auto found = FoldPart(fold, repeats, from, repeat, 0, repeats.width);
    if (!found) return;
    found->index += repeat * repeats.width;
    in_order&& repeat ? void(parts[0] = Join(fold, dst.type, *parts[0], *found))
                      : parts.push_back(found);
  }
  const auto found = Tree(fold, dst.type, parts);
  if (!found) return;
  const View to = instruction.Write(dst, {size * (1 + index)}, size);
  to.Set(0, found->value);
  if (index) SetIndex(to, size, size, *found);
  Remember(*found);
  core->scalar_has_result = in_order || index;
}

void LastFold(double& value, uint32_t& index) { value = core->last_fold, index = core->last_index; }

void FoldRows(const char* name, Fold fold, Tensor dst, Tensor source, int64_t rows, int64_t columns,
              int64_t pitch, bool down) {
  if (core->is_cube) return;
  Instruction instruction(name);
  const int size = SizeOf(dst.type);
  const int64_t results = down ? columns : rows, count = down ? rows : columns;
  const View from = instruction.Read(source, {columns * size, rows, pitch * size});
  const View to = instruction.Write(dst, {count ? results * size : 0});
  Terms terms(count);
  for (int64_t result = 0; result < results && count; ++result) {
    for (int64_t at = 0; at < count; ++at) {
      terms[at] = Folded{from.Get((down ? at * pitch + result : result * pitch + at) * size), 0};
    }
    Value value = Tree(fold, dst.type, terms)->value;
    if (fold == Fold::kMean) value.number /= count;
    to.Set(result * size, value);
  }
}

void Scan(Tensor dst, Tensor last, Tensor source, int64_t rows, int64_t columns, bool down) {
  if (core->is_cube) return;
  Instruction instruction("CumSum");
  const int size = SizeOf(dst.type);
  const View from = instruction.Read(source, {rows * columns * size});
  const View to = instruction.Write(dst, {rows * columns * size});
  std::vector<Folded> sums(down ? columns : rows);
  const View end = instruction.Write(last, {last.address && rows ? columns * size : 0});
  for (int64_t at = 0; at < rows * columns; ++at) {
    Folded& sum = sums[down ? at % columns : at / columns];
    sum = Join(Fold::kSum, Type::kF32, sum, {from.Get(at * size), 0});
    to.Set(at * size, sum.value);
    if (last.address && at / columns == rows - 1) end.Set(at % columns * size, sum.value);
  }
}

namespace {

// A row's sum or maximum fills one block.
void SetBlock(const View& to, int64_t row, Value value) {
  for (int at = 0; at < 32; at += SizeOf(to.type)) to.Set(32 * row + at, value);
}

}  // namespace

void Softmax(Tensor dst, const Tensor* sum, const Tensor* max, Tensor source, int64_t rows,
             int64_t columns, int64_t pitch) {
  if (core->is_cube) return;
  Instruction instruction("SoftMax");
  const int size = SizeOf(dst.type);
  const Area area{columns * size, rows, pitch * size};
  if (area.IsEmpty()) instruction.Fail("is given no shape");
  const View from = instruction.Read(source, area), to = instruction.Write(dst, area);
  const View sums = sum ? instruction.Write(*sum, {32 * rows}) : View{};
  const View maxima = max ? instruction.Write(*max, {32 * rows}) : View{};
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t start = row * pitch * size, stop = start + columns * size;
    const uint8_t origin = from.Origin(start, stop - start);
    double top = -INFINITY, total = 0;
    for (int64_t at = start; at < stop; at += size) top = Larger(top, from.Get(at).number);
    for (int64_t at = start; at < stop; at += size) total += std::exp(from.Get(at).number - top);
    for (int64_t at = start; at < stop; at += size)
      to.Set(at, {std::exp(from.Get(at).number - top) / total, origin});
    if (sum) SetBlock(sums, row, {total, origin}), SetBlock(maxima, row, {top, origin});
  }
}

void SoftmaxBackward(Tensor dst, Tensor gradient, Tensor source, int64_t rows, int64_t columns,
                     int64_t pitch, bool only_sums) {
  if (core->is_cube) return;
  Instruction instruction("SoftmaxGrad");
  const int size = SizeOf(dst.type);
  const Area area{columns * size, rows, pitch * size};
  if (area.IsEmpty()) instruction.Fail("is given no shape");
  const View slopes = instruction.Read(gradient, area), from = instruction.Read(source, area);
  const View to = instruction.Write(dst, only_sums ? Area{32 * rows} : area);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t start = row * pitch * size, stop = start + columns * size;
    const uint8_t origin =
        std::max(slopes.Origin(start, stop - start), from.Origin(start, stop - start));
    double total = 0;
    for (int64_t at = start; at < stop; at += size)
      total += slopes.Get(at).number * from.Get(at).number;
    if (only_sums) SetBlock(to, row, {total, origin});
    for (int64_t at = start; at < stop && !only_sums; at += size) {
      to.Set(at, {(slopes.Get(at).number - total) * from.Get(at).number, origin});
    }
  }
}

}  // namespace opscope
