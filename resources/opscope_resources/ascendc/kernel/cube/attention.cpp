// The library calls of attention.h and quantising.h, which run on vector cores.
#include "matrices.h"

namespace opscope::cube {
namespace {

class Cells {
 public:
  Cells(Instruction& instruction, const Sheet& sheet, Grid grid, bool writes = false, int unit = 32)
      : sheet_(sheet), bits_(BitsOf(sheet.operand.tensor.type)) {
    if (sheet.operand.is_scalar) {
      view_.data = reinterpret_cast<uint8_t*>(&sheet_.operand.bits);
      view_.type = sheet.operand.tensor.type;
      return;
    }
    const Area area{Blocks(Blocks(grid.columns, sheet.columns_alike) * bits_, 8),
                    Blocks(grid.rows, sheet.rows_alike), sheet.pitch * bits_ / 8};
    const Tensor& tensor = sheet.operand.tensor;
    view_ = writes ? instruction.Write(tensor, area, unit) : instruction.Read(tensor, area, unit);
  }
  Cells(const Cells&) = delete;

  Value Get(int64_t row, int64_t column) const {
    const int64_t at = Index(row, column);
    if (bits_ >= 8) return view_.Get(at * bits_ / 8);
    int64_t nibble;
    LoadAll(view_.type, view_.data, at, 1, &nibble);
    return {static_cast<double>(nibble), view_.Origin(at / 2, 1)};
  }
  void Set(int64_t row, int64_t column, Value value) const {
    view_.Set(Index(row, column) * bits_ / 8, value);
  }

 private:
  int64_t Index(int64_t row, int64_t column) const {
    if (sheet_.operand.is_scalar) return 0;
    return row / sheet_.rows_alike * sheet_.pitch + column / sheet_.columns_alike;
  }

  Sheet sheet_;
  int bits_;
  View view_;
};

// One figure for each row, which fills a block if it is spread.
class Figures {
 public:
  Figures(Instruction& instruction, Tensor tensor, int64_t rows, bool is_spread, bool writes)
      : count_(is_spread ? 32 / SizeOf(tensor.type) : 1),
        cells_(instruction, {{tensor}, count_}, {rows, count_}, writes) {}

  Value Get(int64_t row) const { return cells_.Get(row, 0); }
  void Set(int64_t row, Value value) const {
    for (int64_t at = 0; at < count_; ++at) cells_.Set(row, at, value);
  }

 private:
  int64_t count_;
  Cells cells_;
};

uint8_t OriginOf(std::initializer_list<Value> values) {
  return std::ranges::max(values, {}, &Value::origin).origin;
}

}  // namespace

// The padding of each row is overwritten too, here with zeros.
void SoftmaxStep(Tensor dst, Tensor source, Grid grid, int64_t pitch, RunningSoftmax running) {
  if (IsCubeCore()) return;
  Instruction step("SoftmaxFlashV2");
  if (!grid.rows || !grid.columns) step.Fail("is given no shape");
  const int64_t carried = running.updates ? grid.rows : 0;
  const bool is_spread = running.is_spread;
  const Factor x = ReadMatrix<float>(step, source, Layout::Nd(pitch), grid.rows, grid.columns, 32);
  const Figures old_sum(step, running.old_sum, carried, is_spread, false);
  const Figures old_max(step, running.old_max, carried, is_spread, false);
  const Figures sum(step, running.sum, grid.rows, is_spread, true);
  const Figures max(step, running.max, grid.rows, is_spread, true);
  const Figures factor(step, running.factor, carried, is_spread, true);
  const Figures own_max(step, running.own_max, running.own_max.address ? carried : 0, is_spread,
                        true);
  Sums y(grid.rows, std::max(pitch, grid.columns));
  for (int64_t row = 0; row < grid.rows; ++row) {
    Value top{-INFINITY}, total;
    for (int64_t at = row * x.columns; at < (row + 1) * x.columns; ++at) {
      top = {Larger<double>(top.number, x.values[at]), std::max(top.origin, x.Origin(at))};
    }
    if (running.updates) {
      const Value before = old_max.Get(row), sum_before = old_sum.Get(row);
      if (running.own_max.address) own_max.Set(row, top);
      top = {Larger(top.number, before.number), OriginOf({top, before})};
      const double shrink = std::exp(before.number - top.number);
      factor.Set(row, {shrink, top.origin});
      total = {shrink * sum_before.number, sum_before.origin};
    }
    for (int64_t at = 0; at < x.columns; ++at) {
      const float shifted = x.values[row * x.columns + at] - top.number;
      total.number += y.values[row * y.columns + at] = std::exp(shifted);
      y.Taint(row * y.columns + at, top.origin);
    }
    max.Set(row, top), sum.Set(row, {total.number, OriginOf({total, top})});
  }
  WriteMatrix(step, dst, Layout::Nd(pitch), y, Fold::kNone, 32);
}

void SoftmaxWith(Tensor dst, Tensor sum, Tensor max, Tensor source, Grid grid, int64_t pitch) {
  if (IsCubeCore()) return;
  Instruction step("SimpleSoftMax");
  const Cells from(step, {{source}, pitch}, grid);
  const Figures sums(step, sum, grid.rows, true, false), maxima(step, max, grid.rows, true, false);
  const Cells to(step, {{dst}, pitch}, grid, true);
  for (int64_t row = 0; row < grid.rows; ++row) {
    const Value total = sums.Get(row), top = maxima.Get(row);
    for (int64_t at = 0; at < grid.columns; ++at) {
      const Value x = from.Get(row, at);
      to.Set(row, at, {std::exp(x.number - top.number) / total.number, OriginOf({x, total, top})});
    }
  }
}

bool ReplaceRows(Tensor rows, Sheet max, uint32_t bits, Operand value, Grid grid) {
  if (IsCubeCore()) return false;
  Instruction adjust("AdjustSoftMaxRes");
  const Cells maxima(adjust, max, {grid.rows, 1}), given(adjust, {value, 0}, grid);
  const Cells to(adjust, {{rows}, grid.columns}, grid, true);
  const double wanted = LoadOne(max.operand.tensor.type, reinterpret_cast<uint8_t*>(&bits));
  bool has_any = false;
  for (int64_t row = 0; row < grid.rows; ++row) {
    if (maxima.Get(row, 0).number != wanted) continue;
    has_any = true;
    for (int64_t at = 0; at < grid.columns; ++at) to.Set(row, at, given.Get(0, 0));
  }
  return has_any;
}

void ChooseByBytes(const char* name, Sheet dst, Sheet clear, Sheet set, Sheet mask, Grid grid) {
  if (IsCubeCore()) return;
  Instruction select(name);
  const Cells first(select, clear, grid), second(select, set, grid), flags(select, mask, grid);
  const Cells to(select, dst, grid, true);
  for (int64_t row = 0; row < grid.rows; ++row) {
    for (int64_t at = 0; at < grid.columns; ++at) {
      const Value flag = flags.Get(row, at), taken = (flag.number ? second : first).Get(row, at);
      to.Set(row, at, {taken.number, OriginOf({flag, taken})});
    }
  }
}

void Drop(Sheet dst, Tensor source, Sheet mask, bool has_bits, float kept, Grid grid) {
  if (IsCubeCore()) return;
  Instruction drop("DropOut");
  mask.columns_alike = has_bits ? 8 : 1;
  const Cells from(drop, {{source}, dst.pitch}, grid), flags(drop, mask, grid);
  const Cells to(drop, dst, grid, true);
  for (int64_t row = 0; row < grid.rows; ++row) {
    for (int64_t at = 0; at < grid.columns; ++at) {
      const Value flag = flags.Get(row, at);
      const bool keeps = has_bits ? static_cast<int>(flag.number) >> at % 8 & 1 : flag.number != 0;
      const Value x = keeps ? from.Get(row, at) : Value{};
      to.Set(row, at, {x.number / kept, OriginOf({flag, x})});
    }
  }
}

void Rescale(const char* name, Sheet dst, Sheet source, Sheet before, Sheet scale, Sheet after,
             Grid grid) {
  if (IsCubeCore()) return;
  Instruction rescale(name);
  Type& scale_type = scale.operand.tensor.type;
  const bool is_word = scale_type == Type::kU64;  // whose low half is the float
  if (is_word) scale_type = Type::kF32;
  const Cells from(rescale, source, grid), shifts(rescale, before, grid),
      offsets(rescale, after, grid);
  const Cells factors(rescale, scale, {grid.rows, grid.columns << is_word});
  const Type type = dst.operand.tensor.type;
  Sums y(grid.rows, grid.columns);  // the target may be the source, in a wider type
  for (int64_t row = 0, at = 0; row < grid.rows; ++row) {
    for (int64_t column = 0; column < grid.columns; ++column, ++at) {
      const Value x = from.Get(row, column), shift = shifts.Get(row, column);
      const Value factor = factors.Get(row, column << is_word), offset = offsets.Get(row, column);
      const float exact =
          static_cast<float>(x.number + shift.number) * factor.number + offset.number;
      y.values[at] = IsFloat(type) ? exact : Saturated(std::nearbyint(exact), type);
      y.Taint(at, OriginOf({x, shift, factor, offset}));
    }
  }
  WriteMatrix(rescale, dst.operand.tensor, Layout::Nd(dst.pitch), y, Fold::kNone, 32);
}

}  // namespace opscope::cube
