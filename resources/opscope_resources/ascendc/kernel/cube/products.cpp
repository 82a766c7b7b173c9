// Mmad and Fixpipe. L0A holds its matrix as Zz, L0B as Zn, and L0C as Nz in fractals of 16 by 16.
#include "matrices.h"

namespace opscope::cube {
namespace {

constexpr int64_t kSumFractalBytes = 1024;
constexpr uint8_t kHandsOver = 3;  // the unit flag that changes whose turn it is

size_t FractalOf(Tensor sums) {
  return (sums.address - memories.Find(sums.address)->data) / kSumFractalBytes;
}

void RequireTypes(const Instruction& mmad, Type c, Type a, Type b) {
  const bool is_known = IsFloat(a) ? c == Type::kF32 : BitsOf(a) <= 8 && c == Type::kI32;
  if (a == b && is_known) return;
  mmad.Fail(std::string("does not multiply ") + NameOf(a) + " by " + NameOf(b) + " into " +
            NameOf(c));
}

Sums Columns(const Sums& sums, int64_t first, int64_t count) {
  Sums part(sums.rows, count);
  for (int64_t at = 0; at < std::ssize(part.values); ++at) {
    const int64_t from = at / count * sums.columns + first + at % count;
    part.values[at] = sums.values[from];
    part.Taint(at, sums.Origin(from));
  }
  return part;
}

// A fractal of bytes is two of L0C's side by side; one that is left over stays narrow.
void WriteFractals(Instruction& drain, Tensor target, const Sums& sums, const Drain& how) {
  const int size = SizeOf(target.type);
  const int64_t width = size == 1 ? 32 : how.splits_channels ? 8 : 16;
  const int64_t pitch = 32 * how.target_stride / size;
  const int64_t wide = size == 1 ? sums.columns / width * width : sums.columns;
  const Fold atomic = IsGlobal(target) ? core->atomic : Fold::kNone;
  WriteMatrix(drain, target, {width, width, pitch, kFractalRows * width},
              wide == sums.columns ? sums : Columns(sums, 0, wide), atomic, 32);
  if (wide == sums.columns) return;
  WriteMatrix(drain, Shifted(target, wide / width * pitch), Layout::Nz(16, sums.rows),
              Columns(sums, wide, sums.columns - wide), atomic, 32);
}

}  // namespace

// Whole fractals are computed, so junk in the padding of M or N stays in the padding.
// A tensor that was never set up has offset 0, which public kernels rely on for L0C.
static Tensor InL0C(Tensor tensor) {
  if (!tensor.address) tensor.address = LocalAddress(Space::kL0C, 0);
  return tensor;
}

void Mmad(Tensor c, Tensor a, Tensor b, Tensor bias, Product how) {
  if (!IsCubeCore() || !how.m || !how.n || !how.k) return;
  if (how.unit_flag) Order("Mmad", Pipe::kFix, Pipe::kM);
  c = InL0C(c);
  Instruction mmad("Mmad", Pipe::kM);
  RequireTypes(mmad, c.type, a.type, b.type);
  RequireIn(mmad, "left matrix", a, {Space::kL0A});
  RequireIn(mmad, "right matrix", b, {Space::kL0B});
  RequireIn(mmad, "result", c, {Space::kL0C});
  if (std::max({how.m, how.n, how.k}) > 4095) mmad.Fail("takes sizes of at most 4095");
  const int64_t width = WidthOf(a.type), height = Aligned(how.m, kFractalRows);
  const int64_t m = how.m == 1 ? 1 : height, n = Aligned(how.n, kFractalRows);
  const Layout left = how.m == 1 ? Layout::Nd(how.k)  // one row is taken as a plain vector
                                 : Layout::Zz(width, Aligned(how.k, how.aligns_k ? 16 : 1));
  Term x{ReadMatrix<float>(mmad, a, left, m, how.k, kFractalBytes), false};
  Term y{ReadMatrix<float>(mmad, b, Layout::Nz(width, n), n, how.k, kFractalBytes), true};
  if (a.type == Type::kF32 && core->registers.is_hf32) {
    for (Term* term : {&x, &y}) RoundToHf32(term->matrix, core->registers.hf32_ties_inward);
  }
  const Layout layout = Layout::Nz(kFractalRows, height);
  Sums sums(m, n);
  if (!how.clears && how.takes_bias && SpaceOf(bias) != Space::kL0C) {
    if (!bias.address) bias = {LocalAddress(Space::kBias, 0), kNoBuffer, c.type};
    RequireIn(mmad, "bias", bias, {Space::kBias});
    bias.type = c.type;
    AddToRows(sums, ReadMatrix<double>(mmad, bias, Layout::Nd(n), 1, how.n, 64));
  } else if (!how.clears) {
    sums = ReadMatrix<double>(mmad, c, layout, m, n);
  }
  AddProduct(sums, x, y, a.type);
  WriteMatrix(mmad, c, layout, sums, Fold::kNone, kSumFractalBytes);
  for (int64_t at = 0; how.unit_flag == kHandsOver && at < height * n / 256; ++at) {
    core->full_fractals.insert(FractalOf(c) + at);
  }
}

void Fixpipe(const char* name, Tensor target, Tensor source, Drain how) {
  if (!IsCubeCore() || !how.m || !how.n || !how.count) return;
  if (how.unit_flag) Order(name, Pipe::kM, Pipe::kFix);
  source = InL0C(source);
  Instruction drain(name, Pipe::kFix);
  RequireIn(drain, "source", source, {Space::kL0C});
  RequireIn(drain, "target", target, {Space::kGlobal, Space::kL1});
  if (BitsOf(how.type) != BitsOf(target.type) || IsFloat(how.type) != IsFloat(target.type) ||
      (IsFloat(how.type) && how.type != target.type)) {
    record.Report(Misuse(drain.site(), std::string("gives ") + NameOf(how.type) +
                                           " with this quantPre, but its target is " +
                                           NameOf(target.type)));
  }
  const int64_t n = how.is_plain ? how.n : Aligned(how.n, how.splits_channels ? 8 : 16);
  const View factors =
      drain.Read(how.finish.factors, {how.finish.scaling == Scaling::kVector ? 8 * n : 0});
  for (int64_t matrix = 0; matrix < how.count; ++matrix) {
    const Tensor from = Shifted(source, 256 * how.source_matrix_stride * matrix);
    Sums sums = ReadMatrix<double>(drain, from, Layout::Nz(16, how.source_stride), how.m, n, 64);
    if (how.unit_flag && !core->full_fractals.contains(FractalOf(from))) {
      Finding stuck =
          Misuse(drain.site(), "it has a unit flag, and no Mmad with unitFlag 3 comes before");
      stuck.rule = "STUCK";
      record.Report(stuck);
    }
    if (how.unit_flag == kHandsOver) core->full_fractals.erase(FractalOf(from));
    ApplyFinish(sums, how.finish, factors, target.type);
    if (!how.is_plain) return WriteFractals(drain, target, sums, how);
    WriteMatrix(drain, Shifted(target, how.target_matrix_stride * matrix),
                Layout::Nd(how.target_stride), sums, IsGlobal(target) ? core->atomic : Fold::kNone);
  }
}

}  // namespace opscope::cube
