#include "matrices.h"

#include <dlfcn.h>

namespace opscope::cube {
namespace {

// Sums of so many products of two int8 are exact in float32.
constexpr int64_t kExactDepth = 1024;

// The integers are 64 bits wide in NumPy's own BLAS. One that takes 32 reads their low halves.
using Sgemm = void (*)(int order, int turn_a, int turn_b, int64_t m, int64_t n, int64_t k,
                       float alpha, const float* a, int64_t lda, const float* b, int64_t ldb,
                       float beta, float* c, int64_t ldc);

Sgemm FindSgemm() {
  setenv("OPENBLAS_NUM_THREADS", "1", true);
  void* library = dlopen(launch.blas.c_str(), RTLD_LAZY);
  for (const char* name : {"scipy_cblas_sgemm64_", "cblas_sgemm"}) {
    if (void* found = library ? dlsym(library, name) : nullptr)
      return reinterpret_cast<Sgemm>(found);
  }
  Unsupported("a matrix product", "without a NumPy that has a BLAS library");
}

// For each row of the left factor or column of the right one, the origin of any junk in it. Junk
// times zero may be NaN, but is zero among integers.
std::vector<uint8_t> JunkLines(const Term& term, bool depth_is_down, const Term& other,
                               bool other_is_down, bool is_whole) {
  const Factor &own = term.matrix, &by = other.matrix;
  std::vector<uint8_t> lines(depth_is_down ? own.columns : own.rows);
  if (own.origins.empty()) return lines;
  std::vector<bool> counts(depth_is_down ? own.rows : own.columns, !is_whole);
  for (int64_t at = 0; is_whole && at < std::ssize(by.values); ++at) {
    if (by.values[at] && !by.Origin(at))
      counts[other_is_down ? at / by.columns : at % by.columns] = true;
  }
  for (int64_t at = 0; at < std::ssize(own.origins); ++at) {
    const int64_t row = at / own.columns, column = at % own.columns;
    uint8_t& line = lines[depth_is_down ? column : row];
    if (!line && counts[depth_is_down ? row : column]) line = own.origins[at];
  }
  return lines;
}

// The word holds a float of 19 bits, a shift and its switch, an offset of 9 bits, and a sign.
double Scaled(double sum, uint64_t word, Type target) {
  if (word >> 36 & 1)
    sum = std::clamp(std::floor(std::ldexp(sum, -1 - (word >> 32 & 15))), -32768., 32767.);
  const float scaled = static_cast<float>(sum) * std::bit_cast<float>(uint32_t(word & 0xffffe000));
  if (IsFloat(target)) return std::clamp(scaled, -65504.f, 65504.f);
  const int offset = static_cast<int16_t>(word >> 37 << 7) >> 7;
  const float whole = scaled != scaled ? 0 : std::nearbyint(std::clamp(scaled, -256.f, 255.f));
  return word >> 46 & 1 ? std::clamp(whole + offset, -128.f, 127.f)
                        : std::clamp(whole + offset, 0.f, 255.f);
}

}  // namespace

Area Layout::AreaOf(int64_t rows, int64_t columns, Type type) const {
  const auto bytes = [&](int64_t elements) { return (elements * BitsOf(type) + 7) / 8; };
  if (!run_pitch) return {bytes(columns), rows, bytes(row_pitch)};
  if (band_pitch == kFractalRows * width) {
    return {bytes(rows * width), Blocks(columns, width), bytes(run_pitch)};
  }
  return {kFractalBytes * Blocks(columns, width), Blocks(rows, kFractalRows), bytes(band_pitch)};
}

template <typename Number>
Matrix<Number> ReadMatrix(Instruction& instruction, Tensor tensor, const Layout& layout,
                          int64_t rows, int64_t columns, int alignment) {
  const View from = instruction.Read(tensor, layout.AreaOf(rows, columns, tensor.type), alignment);
  Matrix<Number> matrix(rows, columns);
  const int bits = BitsOf(tensor.type);
  std::vector<float> reals(columns);
  std::vector<int64_t> wholes(columns);
  layout.ForEachRun(rows, columns, [&](int64_t row, int64_t column, int64_t count, int64_t place) {
    const int64_t first = row * columns + column;
    if (IsFloat(tensor.type)) {
      LoadAll(tensor.type, from.data, place, count, reals.data());
      std::copy_n(reals.begin(), count, matrix.values.begin() + first);
    } else {
      LoadAll(tensor.type, from.data, place, count, wholes.data());
      std::copy_n(wholes.begin(), count, matrix.values.begin() + first);
    }
    if (!from.Origin(place * bits / 8, (count * bits + 7) / 8)) return;
    for (int64_t at = 0; at < count; ++at) {
      matrix.Taint(first + at, from.Origin((place + at) * bits / 8, (bits + 7) / 8));
    }
  });
  return matrix;
}
template Factor ReadMatrix(Instruction&, Tensor, const Layout&, int64_t, int64_t, int);
template Sums ReadMatrix(Instruction&, Tensor, const Layout&, int64_t, int64_t, int);

void RoundToHf32(Factor& factor, bool ties_inward) {
  constexpr uint32_t kDropped = 12, kHalf = 1 << (kDropped - 1);
  for (float& value : factor.values) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t nudge = kHalf - 1 + (ties_inward ? 0 : bits >> kDropped & 1);
    if (std::isfinite(value)) value = std::bit_cast<float>((bits + nudge) >> kDropped << kDropped);
  }
}

void AddProduct(Sums& sums, const Term& a, const Term& b, Type type) {
  constexpr int kRowMajor = 101, kAsItIs = 111;
  static const Sgemm sgemm = FindSgemm();
  const Factor &left = a.matrix, &right = b.matrix;
  const int64_t depth = a.is_turned ? left.rows : left.columns;
  const bool is_whole = !IsFloat(type);
  const int64_t step = is_whole ? kExactDepth : depth;
  std::vector<float> part(sums.values.size());
  for (int64_t k = 0; k < depth && !part.empty(); k += step) {
    sgemm(kRowMajor, kAsItIs + a.is_turned, kAsItIs + b.is_turned, sums.rows, sums.columns,
          std::min(step, depth - k), 1, &left.values[a.is_turned ? k * left.columns : k],
          left.columns, &right.values[b.is_turned ? k : k * right.columns], right.columns, 0,
          part.data(), sums.columns);
    for (size_t at = 0; at < part.size(); ++at) {
      const double sum = sums.values[at] + part[at];
      sums.values[at] = is_whole ? std::clamp(sum, -0x1p31, 0x1p31 - 1) : static_cast<float>(sum);
    }
  }
  if (left.origins.empty() && right.origins.empty()) return;
  const auto rows = JunkLines(a, a.is_turned, b, !b.is_turned, is_whole);
  const auto columns = JunkLines(b, !b.is_turned, a, a.is_turned, is_whole);
  for (int64_t row = 0, at = 0; row < sums.rows; ++row) {
    for (uint8_t origin : columns) sums.Taint(at++, rows[row] ? rows[row] : origin);
  }
}

void AddToRows(Sums& sums, const Sums& row) {
  for (int64_t first = 0; first < std::ssize(sums.values); first += sums.columns) {
    for (int64_t at = 0; at < row.columns; ++at) {
      sums.values[first + at] += row.values[at];
      sums.Taint(first + at, row.Origin(at));
    }
  }
}

void ApplyFinish(Sums& sums, const Finish& finish, const View& factors, Type target) {
  if (finish.scaling == Scaling::kNone && !finish.relu) return;
  for (int64_t at = 0; at < std::ssize(sums.values); ++at) {
    double& sum = sums.values[at];
    if (finish.relu) sum = Larger(sum, 0);
    uint64_t word = finish.factor;
    if (finish.scaling == Scaling::kVector) {
      std::memcpy(&word, factors.data + at % sums.columns * 8, 8);
      sums.Taint(at, factors.Origin(at % sums.columns * 8, 8));
    }
    if (finish.scaling != Scaling::kNone) sum = Scaled(sum, word, target);
  }
}

void WriteMatrix(Instruction& instruction, Tensor tensor, const Layout& layout, const Sums& sums,
                 Fold atomic, int alignment) {
  const Area area = layout.AreaOf(sums.rows, sums.columns, tensor.type);
  if (area.IsEmpty()) return;
  const int size = SizeOf(tensor.type);
  std::vector<uint8_t> bytes(sums.values.size() * size);
  if (IsFloat(tensor.type)) {
    const std::vector<float> reals(sums.values.begin(), sums.values.end());
    StoreAll(tensor.type, bytes.data(), 0, reals.size(), reals.data());
  } else {
    const std::vector<int64_t> wholes(sums.values.begin(), sums.values.end());
    StoreAll(tensor.type, bytes.data(), 0, wholes.size(), wholes.data());
  }
  View to = instruction.Reach(tensor, area, EventKind::kWrite, alignment);
  to.is_clean = false;
  const auto for_each = [&](auto visit) {
    layout.ForEachRun(sums.rows, sums.columns, [&](auto row, auto column, auto count, auto place) {
      visit(row * sums.columns + column, count, place * size);
    });
  };
  bool is_same = IsGlobal(tensor) && !to.UndefinedBits(0);
  for_each([&](int64_t first, int64_t count, int64_t offset) {
    is_same = is_same && !std::memcmp(to.data + offset, &bytes[first * size], count * size);
  });
  instruction.Log(to, 0, area,
                  atomic != Fold::kNone ? EventKind::kAtomic
                  : is_same             ? EventKind::kRewrite
                                        : EventKind::kWrite);
  for_each([&](int64_t first, int64_t count, int64_t offset) {
    if (atomic == Fold::kNone) {
      std::memcpy(to.data + offset, &bytes[first * size], count * size);
      to.Mark(offset, count * size, 0);
      if (sums.origins.empty()) return;
    }
    for (int64_t at = first; at < first + count; ++at, offset += size) {
      if (atomic != Fold::kNone) {
        Combine(to, offset, {LoadOne(to.type, &bytes[at * size]), sums.Origin(at)}, atomic);
      } else if (sums.origins[at]) {
        to.Mark(offset, size, sums.origins[at]);
      }
    }
  });
}

Finding Misuse(int32_t site, const std::string& detail) {
  return {"MALFORMED", site, core->number, Pipe::kS, "", nullptr, 0, 0, detail};
}

void RequireIn(const Instruction& instruction, const char* role, Tensor tensor,
               std::initializer_list<Space> spaces) {
  const Memory* memory = memories.Find(tensor.address);
  if (!memory || std::ranges::count(spaces, memory->space)) return;
  std::string allowed;
  for (Space space : spaces)
    allowed += (allowed.empty() ? "" : " or ") + std::string(NameOf(space));
  EndRun(Misuse(instruction.site(),
                "takes its " + std::string(role) + " in " + allowed + ", not " + memory->name));
}

}  // namespace opscope::cube
