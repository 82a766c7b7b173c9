// Library calls over matrices. Each is one exact step here, and leaves its scratch memory alone.
#pragma once

namespace AscendC::tiling {
#include "generated/kernel_structs.h"
}  // namespace AscendC::tiling
using namespace AscendC::tiling;

namespace AscendC {

namespace Pattern::Reduce {
struct AR {};  // each row gives a value
struct RA {};  // each column does
}  // namespace Pattern::Reduce

#define OPSCOPE_MATRIX_REDUCTION(Name)                                                            \
  template <typename T, typename Axes, bool = false>                                              \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], \
                    bool rows_are_padded) {                                                       \
    const int64_t pitch =                                                                         \
        rows_are_padded ? AlignUp(shape[1], ONE_BLK_SIZE / sizeof(T)) : shape[1];                 \
    opscope::FoldRows("Reduce" #Name, opscope::Fold::k##Name, dst.At(), src.At(), shape[0],       \
                      shape[1], pitch, std::is_same_v<Axes, Pattern::Reduce::RA>);                \
  }                                                                                               \
  template <typename T, typename Axes, bool = false>                                              \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                         \
                    const LocalTensor<uint8_t>&, const uint32_t shape[], bool rows_are_padded) {  \
    Reduce##Name<T, Axes>(dst, src, shape, rows_are_padded);                                      \
  }
OPSCOPE_MATRIX_REDUCTION(Sum)
OPSCOPE_MATRIX_REDUCTION(Max)
OPSCOPE_MATRIX_REDUCTION(Min)
OPSCOPE_MATRIX_REDUCTION(Mean)

// `outter` rows of `n` elements, `inner` apart.
struct SumParams {
  uint32_t outter = 1, inner = 0, n = 0;
};
using MeanParams = SumParams;

template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& rows) {
  opscope::FoldRows("Sum", opscope::Fold::kSum, dst.At(), src.At(), rows.outter, rows.n, rows.inner,
                    false);
}
template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         const SumParams& rows) {
  Sum(dst, src, rows);
}
template <typename T, typename = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& rows) {
  opscope::FoldRows("Mean", opscope::Fold::kMean, dst.At(), src.At(), rows.outter, rows.n,
                    rows.inner, false);
}
template <typename T, typename = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
          const MeanParams& rows) {
  Mean(dst, src, rows);
}

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
template <typename T, const CumSumConfig& kHow = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            const CumSumInfo& shape) {
  opscope::Scan(dst.At(), kHow.outputLastRow ? last_row.At() : opscope::Tensor{}, src.At(),
                shape.outter, shape.inner, !kHow.isLastAxis);
}
template <typename T, const CumSumConfig& kHow = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            const LocalTensor<uint8_t>&, const CumSumInfo& shape) {
  CumSum<T, kHow>(dst, last_row, src, shape);
}

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;

  // Without a shape of its own, a call takes that of its source, or else of its tiling.
  SoftMaxShapeInfo Or(const ShapeInfo& own, const SoftMaxTiling& tiling) const {
    if (srcM && srcK) return *this;
    if (own.shapeDim != 2) return {tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK};
    return {own.shape[0], own.shape[1], own.originalShape[0], own.originalShape[1]};
  }
};

template <typename T, bool = false, bool = false, bool kFractal = false,
          const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
             const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& given = {}) {
  if (kFractal) opscope::Unsupported("SoftMax", "in the NZ layout");
  const SoftMaxShapeInfo shape = given.Or(src.GetShapeInfo(), tiling);
  const opscope::Tensor sums = sum.At(), maxima = max.At();
  opscope::Softmax(dst.At(), &sums, &maxima, src.At(), shape.srcM, shape.oriSrcK, shape.srcK);
}
template <typename T, bool = false, bool = false, bool kFractal = false,
          const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG, typename U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
             const LocalTensor<T>& src, const LocalTensor<uint8_t>&, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& given = {}) {
  SoftMax<T, false, false, kFractal>(dst, sum, max, src, tiling, given);
}
template <typename T, bool = false, bool = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& given = {}) {
  const SoftMaxShapeInfo shape = given.Or(src.GetShapeInfo(), tiling);
  opscope::Softmax(dst.At(), nullptr, nullptr, src.At(), shape.srcM, shape.oriSrcK, shape.srcK);
}
template <typename T, bool = false, bool = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
             const SoftMaxTiling& tiling, const SoftMaxShapeInfo& given = {}) {
  SoftMax(dst, src, tiling, given);
}

template <typename T, bool = false, bool kFractal = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,
                 const LocalTensor<T>& src, const SoftMaxTiling& tiling, bool only_sums = false,
                 const SoftMaxShapeInfo& given = {}) {
  if (kFractal) opscope::Unsupported("SoftmaxGrad", "in the NZ layout");
  const SoftMaxShapeInfo shape = given.Or(src.GetShapeInfo(), tiling);
  opscope::SoftmaxBackward(dst.At(), gradient.At(), src.At(), shape.srcM, shape.oriSrcK, shape.srcK,
                           only_sums);
}
template <typename T, bool = false, bool kFractal = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,
                 const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
                 const SoftMaxTiling& tiling, bool only_sums = false,
                 const SoftMaxShapeInfo& given = {}) {
  SoftmaxGrad<T, false, kFractal>(dst, gradient, src, tiling, only_sums, given);
}

}  // namespace AscendC

// The kernel's side of the opbase library.
namespace Ops::Base {

template <typename T>
constexpr T CeilDiv(T a, T b) {
  return (uint64_t(a) + uint64_t(b) - 1) / uint64_t(b);
}
template <typename T>
constexpr T CeilAlign(T a, T b) {
  return CeilDiv(a, b) * b;
}
template <typename T>
constexpr T FloorDiv(T a, T b) {
  return a / b;
}
template <typename T>
constexpr T FloorAlign(T a, T b) {
  return a / b * b;
}
constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::ONE_REPEAT_BYTE_SIZE; }

}  // namespace Ops::Base
