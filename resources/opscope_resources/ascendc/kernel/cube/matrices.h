// Matrices as the cube unit sees them: where their elements lie, their product, and its way out.
#pragma once

#include <algorithm>
#include <utility>

#include "cube_abi.h"
#include "instruction.h"

namespace opscope::cube {

constexpr int64_t kFractalBytes = 512, kFractalRows = 16;

inline int64_t Blocks(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
inline int64_t Aligned(int64_t size, int64_t unit) { return Blocks(size, unit) * unit; }
// The elements in a row of a fractal.
inline int64_t WidthOf(Type type) { return 256 / BitsOf(type); }

inline Tensor Shifted(Tensor tensor, int64_t elements) {
  tensor.address += elements * BitsOf(tensor.type) / 8;
  return tensor;
}

// A row is cut into runs of `width`, and the rows into bands of 16. All figures count elements.
struct Layout {
  int64_t width, row_pitch, run_pitch, band_pitch;

  static Layout Nd(int64_t pitch) { return {1ll << 40, pitch, 0, kFractalRows * pitch}; }
  // Zn is this too, for the transposed matrix.
  static Layout Nz(int64_t width, int64_t height) {
    return {width, width, width * height, kFractalRows * width};
  }
  static Layout Zz(int64_t width, int64_t columns) {
    return {width, width, kFractalRows * width, kFractalRows * Aligned(columns, width)};
  }

  int64_t At(int64_t row, int64_t column) const {
    return row / kFractalRows * band_pitch + row % kFractalRows * row_pitch +
           column / width * run_pitch + column % width;
  }
  Area AreaOf(int64_t rows, int64_t columns, Type type) const;
  // Calls `visit(row, column, count, place)`.
  template <typename Visit>
  void ForEachRun(int64_t rows, int64_t columns, Visit visit) const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0, at = At(row, 0); column < columns;
           column += width, at += run_pitch) {
        visit(row, column, std::min(width, columns - column), at);
      }
    }
  }
};

// Row by row. `origins` is empty if every element holds a value.
template <typename Number>
struct Matrix {
  Matrix() = default;
  Matrix(int64_t height, int64_t width) : rows(height), columns(width), values(height * width) {}

  uint8_t Origin(int64_t at) const { return origins.empty() ? 0 : origins[at]; }
  void Taint(int64_t at, uint8_t origin) {
    if (!origin) return;
    origins.resize(values.size());
    if (!origins[at]) origins[at] = origin;
  }

  int64_t rows = 0, columns = 0;
  std::vector<Number> values;
  std::vector<uint8_t> origins;
};
using Factor = Matrix<float>;
using Sums = Matrix<double>;  // which holds both float32 and int32

template <typename Number>
Matrix<Number> ReadMatrix(Instruction& instruction, Tensor tensor, const Layout& layout,
                          int64_t rows, int64_t columns, int alignment = 1);
void RoundToHf32(Factor& factor, bool ties_inward);

// A factor that `is_turned` has K down its rows if it is the left one, and along them if not.
struct Term {
  Factor matrix;
  bool is_turned;
};
void AddProduct(Sums& sums, const Term& a, const Term& b, Type type);
void AddToRows(Sums& sums, const Sums& row);

// Quantises and rectifies. `factors` has a word for each column, if the finish takes those.
void ApplyFinish(Sums& sums, const Finish& finish, const View& factors, Type target);
void WriteMatrix(Instruction& instruction, Tensor tensor, const Layout& layout, const Sums& sums,
                 Fold atomic = Fold::kNone, int alignment = 1);

// A hazard, unless the tensor is in one of these memories.
void RequireIn(const Instruction& instruction, const char* role, Tensor tensor,
               std::initializer_list<Space> spaces);
Finding Misuse(int32_t site, const std::string& detail);

}  // namespace opscope::cube
