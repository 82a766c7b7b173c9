#include "tiles.h"

namespace opscope::cube {
namespace {

// For a matrix that is stored with these rows and columns, of which this core has a part.
Placing Place(const MatmulSide& side, Tensor tensor, int64_t rows, int64_t columns,
              int64_t whole_rows, int64_t whole_columns, bool is_batched) {
  const int64_t width = WidthOf(side.type);
  if (is_batched || SpaceOf(tensor) == Space::kL1) whole_rows = rows, whole_columns = columns;
  if (side.format == Format::kNz) {
    const int64_t height = Aligned(whole_rows, kFractalRows);
    return {Layout::Nz(width, height), height * Aligned(columns, width)};
  }
  const int64_t unit = side.format == Format::kNdAligned ? width : 1;
  const auto [b, n, g, d] = side.layout;
  if (is_batched && (side.batching == Batching::kBsngd || side.batching == Batching::kSbngd)) {
    const int64_t head = Aligned(d, unit);
    return {Layout::Nd((side.batching == Batching::kSbngd ? b : 1) * n * g * head), head};
  }
  const int64_t pitch = Aligned(whole_columns, unit);
  return {Layout::Nd(pitch), rows * pitch};
}

int64_t ResultWidth(const Matmul& matmul) {
  return SizeOf(matmul.c.type) == 1 ? 32 : matmul.splits_channels ? 8 : 16;
}

// What lies in a vector core's own memory reaches the cube core through that core's MTE3.
template <typename Number>
Matrix<Number> ReadOperand(const Request& request, const char* name, Tensor tensor,
                           const Layout& layout, int64_t rows, int64_t columns) {
  const auto read = [&](Pipe pipe) {
    Instruction instruction(name, pipe);
    return ReadMatrix<Number>(instruction, tensor, layout, rows, columns);
  };
  if (IsGlobal(tensor)) return read(Pipe::kMte2);
  return request.AsClient([&] {
    if (SpaceOf(tensor) == Space::kUb) return read(Pipe::kMte3);
    if (IsCubeCore()) return read(Pipe::kMte1);
    // A client's copies into L1 are requests too, which are served in order.
    for (Pipe copy : {Pipe::kMte2, Pipe::kMte3}) Order(name, copy, Pipe::kMte1);
    Matrix<Number> matrix = read(Pipe::kMte1);
    for (Pipe copy : {Pipe::kMte2, Pipe::kMte3}) Order(name, Pipe::kMte1, copy);
    return matrix;
  });
}

// A part of A or B, as the product has it: A is M by K, and B is K by N.
struct Part {
  int64_t row, column, rows, columns, base_rows, base_columns;
};

// The callback copies one base block at a time, here to the end of L1.
Factor ReadByCallback(const Matmul& matmul, const MatmulSide& side, const Part& part,
                      const char* name) {
  const bool turns = side.is_transposed;
  const int64_t width = WidthOf(side.type);
  const auto bytes = static_cast<uint32_t>(Aligned(part.base_rows, 32) *
                                           Aligned(part.base_columns, 32) * BitsOf(side.type) / 8);
  uint8_t* address = LocalAddress(Space::kL1, LocalSize(Space::kL1) - bytes);
  Factor whole(turns ? part.columns : part.rows, turns ? part.rows : part.columns);
  for (int64_t row = 0; row < part.rows; row += part.base_rows) {
    for (int64_t column = 0; column < part.columns; column += part.base_columns) {
      const int64_t rows = std::min(part.base_rows, part.rows - row);
      const int64_t columns = std::min(part.base_columns, part.columns - column);
      side.fetch({address, bytes, kNoBuffer}, side.tensor.address,
                 (part.row + row) / part.base_rows, (part.column + column) / part.base_columns,
                 rows, columns, matmul.user_tiling, matmul.user_data);
      Order(name, Pipe::kMte2, Pipe::kMte1);
      Instruction load(name, Pipe::kMte1);
      const int64_t height = turns ? columns : rows, length = turns ? rows : columns;
      const Factor block =
          ReadMatrix<float>(load, {address, kNoBuffer, side.type},
                            Layout::Nz(width, Aligned(height, kFractalRows)), height, length);
      Order(name, Pipe::kMte1, Pipe::kMte2);
      const int64_t corner = turns ? column * whole.columns + row : row * whole.columns + column;
      for (int64_t at = 0; at < height * length; ++at) {
        const int64_t to = corner + at / length * whole.columns + at % length;
        whole.values[to] = block.values[at];
        whole.Taint(to, block.Origin(at));
      }
    }
  }
  return whole;
}

Term ReadTerm(const Matmul& matmul, const MatmulSide& side, const Layout& layout, int64_t offset,
              Part part, const Request& request, const char* name) {
  Term term{{}, side.is_transposed};
  if (side.fetch) {
    term.matrix = ReadByCallback(matmul, side, part, name);
  } else {
    if (term.is_turned) std::swap(part.row, part.column), std::swap(part.rows, part.columns);
    const Tensor corner = Shifted(side.tensor, offset + layout.At(part.row, part.column));
    term.matrix = ReadOperand<float>(request, name, corner, layout, part.rows, part.columns);
  }
  if (matmul.is_hf32 && side.type == Type::kF32) RoundToHf32(term.matrix, matmul.hf32_ties_inward);
  return term;
}

std::string Spelled(const Shape& shape) {
  return "M " + std::to_string(shape.m) + ", N " + std::to_string(shape.n) + ", K " +
         std::to_string(shape.k);
}

}  // namespace

Placing PlacingOfA(const Matmul& matmul, bool is_batched) {
  const MatmulSide& a = matmul.a;
  const auto [m, n, k] = matmul.single;
  if (a.format == Format::kVector) return {Layout::Nd(a.is_transposed ? 1 : k), k};
  return a.is_transposed ? Place(a, a.tensor, k, m, matmul.whole_ka, matmul.whole_m, is_batched)
                         : Place(a, a.tensor, m, k, matmul.whole_m, matmul.whole_ka, is_batched);
}

Placing PlacingOfB(const Matmul& matmul, bool is_batched) {
  const MatmulSide& b = matmul.b;
  const auto [m, n, k] = matmul.single;
  return b.is_transposed ? Place(b, b.tensor, n, k, matmul.whole_n, matmul.whole_kb, is_batched)
                         : Place(b, b.tensor, k, n, matmul.whole_kb, matmul.whole_n, is_batched);
}

Placing PlacingOfC(const Matmul& matmul, Tensor target, bool is_batched) {
  const auto [m, n, k] = matmul.single;
  const bool is_whole = IsGlobal(target) && !is_batched;
  if (matmul.c.format == Format::kNz) {
    const int64_t height = is_whole ? matmul.whole_m : IsGlobal(target) ? m : Aligned(m, 16);
    return {Layout::Nz(ResultWidth(matmul), height), height * Aligned(n, ResultWidth(matmul))};
  }
  const int64_t pitch = !is_whole ? n : matmul.whole_kc ? matmul.whole_kc : matmul.whole_n;
  return Place(matmul.c, target, m, n, m, pitch, is_batched);
}

Layout Packed(const Matmul& matmul, const Shape& size) {
  if (matmul.c.format == Format::kNz) return Layout::Nz(ResultWidth(matmul), size.m);
  return Layout::Nd(
      Aligned(size.n, matmul.c.format == Format::kNdAligned ? WidthOf(matmul.c.type) : 1));
}

void CheckUse(const Matmul& matmul, const char* name) {
  if (matmul.lacks) Unsupported("Matmul", matmul.lacks);
  const int32_t site = Here(name);
  const Shape &base = matmul.base, &single = matmul.single, &tiled = matmul.tiled;
  if (std::min({base.m, base.n, base.k}) <= 0) {
    EndRun(Misuse(site, "has no tiling: its base block is " + Spelled(base)));
  }
  if (std::min({single.m, single.n, single.k}) < 0) {
    EndRun(Misuse(site, "has a negative shape: " + Spelled(single)));
  }
  if (single.m > tiled.m || single.n > tiled.n || single.k > tiled.k) {
    // Only a note, since CANN's own examples and operators do this.
    record.Report(
        Misuse(site, "computes " + Spelled(single) + ", beyond its tiling's " + Spelled(tiled)),
        true);
  }
  const std::pair<Space, int64_t> needs[] = {
      {Space::kL0A, base.m * base.k * BitsOf(matmul.a.type) / 8},
      {Space::kL0B, base.k * base.n * BitsOf(matmul.b.type) / 8},
      {Space::kL0C, base.m * base.n * 4 * matmul.l0c_copies}};
  for (const auto& [space, bytes] : needs) {
    if (bytes <= LocalSize(space)) continue;
    Finding overflow = Misuse(site, "needs " + std::to_string(bytes) +
                                        " bytes for base blocks of " + Spelled(base) + ", but " +
                                        NameOf(space) + " has " + std::to_string(LocalSize(space)));
    overflow.rule = "UB_OVERFLOW";
    record.Report(overflow);
  }
  for (const MatmulSide* side : {&matmul.a, &matmul.b}) {
    if (!side->is_transposed || side->may_transpose) continue;
    record.Report(Misuse(site, std::string("transposes ") + (side == &matmul.a ? "A" : "B") +
                                   ", whose MatmulType does not have ISTRANS"));
  }
  if (matmul.bias.address && !matmul.allows_bias) {
    record.Report(Misuse(site, "has a bias, but its tiling has isBias 0"));
  }
  const bool needs_factor =
      IsFloat(matmul.a.type) ? !IsFloat(matmul.c.type) : matmul.c.type != Type::kI32;
  if (needs_factor && matmul.finish.scaling == Scaling::kNone) {
    EndRun(Misuse(site, std::string("gives ") + NameOf(matmul.c.type) + " from " +
                            NameOf(matmul.a.type) +
                            ", which needs SetQuantScalar or SetQuantVector"));
  }
}

void AddTile(Sums& sums, const Matmul& matmul, const Tile& tile, const Request& request,
             const char* name) {
  const Shape &first = tile.first, &size = tile.size, &base = matmul.base;
  const bool is_new = sums.rows != size.m || sums.columns != size.n;
  if (is_new) sums = Sums(size.m, size.n);
  const Term a = ReadTerm(matmul, matmul.a, PlacingOfA(matmul, tile.is_batched).layout, tile.a,
                          {first.m, first.k, size.m, size.k, base.m, base.k}, request, name);
  const Term b = ReadTerm(matmul, matmul.b, PlacingOfB(matmul, tile.is_batched).layout, tile.b,
                          {first.k, first.n, size.k, size.n, base.k, base.n}, request, name);
  if (is_new && matmul.bias.address && !first.k) {
    const Tensor bias = Shifted(matmul.bias, tile.bias + first.n);
    AddToRows(sums, ReadOperand<double>(request, name, bias, Layout::Nd(size.n), 1, size.n));
  }
  AddProduct(sums, a, b, matmul.a.type);
  Order(name, Pipe::kMte2, Pipe::kMte1), Order(name, Pipe::kMte1, Pipe::kM);
}

void FinishTile(Sums& sums, const Matmul& matmul, const Tile& tile, const Request& request,
                const char* name) {
  Finish finish = matmul.finish;
  if (matmul.c.type == (IsFloat(matmul.a.type) ? Type::kF32 : Type::kI32) ||
      (IsFloat(matmul.a.type) && IsFloat(matmul.c.type))) {
    finish.scaling = Scaling::kNone;
  }
  const auto read = [&] {
    if (finish.scaling != Scaling::kVector) return View{};
    return Instruction(name, IsGlobal(finish.factors) ? Pipe::kMte2 : Pipe::kMte1)
        .Read(Shifted(finish.factors, tile.first.n), {8 * sums.columns}, 1);
  };
  ApplyFinish(sums, finish, IsGlobal(finish.factors) ? read() : request.AsClient(read),
              matmul.c.type);
  Order(name, Pipe::kMte2, Pipe::kM), Order(name, Pipe::kM, Pipe::kFix);
}

void StoreTile(const Sums& sums, Tensor target, const Layout& layout, Fold atomic,
               const char* name) {
  Instruction store(name, IsCubeCore() ? Pipe::kFix : Pipe::kMte2);
  if (IsCubeCore() && atomic == Fold::kNone && IsGlobal(target)) atomic = core->atomic;
  if (!layout.run_pitch || sums.columns % layout.width == 0) {
    return WriteMatrix(store, target, layout, sums, atomic);
  }
  // The last fractals are stored whole, and B was padded with zeros.
  Sums padded(sums.rows, Aligned(sums.columns, layout.width));
  for (int64_t at = 0; at < std::ssize(sums.values); ++at) {
    const int64_t to = at / sums.columns * padded.columns + at % sums.columns;
    padded.values[to] = sums.values[at];
    padded.Taint(to, sums.Origin(at));
  }
  WriteMatrix(store, target, layout, padded, atomic);
}

}  // namespace opscope::cube
