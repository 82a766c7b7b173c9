// The library's conversions to and from quantised types.
#pragma once

namespace AscendC {

struct DequantParams {
  uint32_t m, n, calCount;
};
enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

}  // namespace AscendC

namespace opscope::cube {

template <typename T>
void Dequantise(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, Sheet scale,
                AscendC::DequantParams at, AscendC::DeQuantMode mode) {
  constexpr uint32_t kBlock = 32 / sizeof(T);
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && at.m == 1 && at.calCount &&
      at.calCount % kBlock == 0 && at.n % at.calCount == 0) {
    at = {at.n / at.calCount, at.calCount, at.calCount};
  }
  Rescale("AscendDequant", SheetOf(dst, AscendC::AlignUp(at.n, kBlock)), SheetOf(src, at.n),
          SheetOf(0.f), scale, SheetOf(0.f), {at.m, at.calCount});
}

template <typename T>
void Quantise(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, Sheet scale, Sheet offset,
              int64_t channels, int64_t count) {
  Rescale("AscendQuant", SheetOf(dst, channels), SheetOf(src, channels), SheetOf(0.f), scale,
          offset, {channels ? count / channels : 0, channels});
}

// The source is K by N, or N by K if it is transposed. Along K, a group shares its scale.
template <bool kTransposed, typename T, typename U>
void Antiquantise(const LocalTensor<T>& dst, const LocalTensor<U>& src, Sheet offset, Sheet scale,
                  int64_t k, int64_t groups) {
  const int64_t n = k ? src.GetSize() / k : 0, columns = kTransposed ? k : n;
  groups = groups ? groups : 1;
  for (Sheet* each : {&offset, &scale}) {
    each->pitch = kTransposed ? groups : n;
    (kTransposed ? each->columns_alike : each->rows_alike) = (k + groups - 1) / groups;
  }
  Rescale("AscendAntiQuant", SheetOf(dst, columns), SheetOf(src, columns), offset, scale,
          SheetOf(0.f), {kTransposed ? n : k, columns});
}

}  // namespace opscope::cube

namespace AscendC {

#define OPSCOPE_DEQUANT_HEAD                                                                      \
  template <typename T, typename Scale, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW> \
  void AscendDequant
#define OPSCOPE_QUANT_HEAD                                                                 \
  template <typename T, bool = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG> \
  void AscendQuant
#define OPSCOPE_QUANT_FORMS(Scratch)                                                               \
  OPSCOPE_DEQUANT_HEAD(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                 \
                       const LocalTensor<Scale>& scale, Scratch DequantParams at) {                \
    opscope::cube::Dequantise(dst, src, opscope::cube::SheetOf(scale), at, kMode);                 \
  }                                                                                                \
  OPSCOPE_DEQUANT_HEAD(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                 \
                       const Scale& scale, Scratch DequantParams at) {                             \
    opscope::cube::Dequantise(dst, src, opscope::cube::SheetOf(scale), at, kMode);                 \
  }                                                                                                \
  OPSCOPE_DEQUANT_HEAD(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                 \
                       const LocalTensor<Scale>& scale, Scratch uint32_t count) {                  \
    opscope::cube::Dequantise(dst, src, opscope::cube::SheetOf(scale), {1, src.GetSize(), count},  \
                              kMode);                                                              \
  }                                                                                                \
  OPSCOPE_QUANT_HEAD(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                    \
                     Scratch float scale, float offset, uint32_t count = 0) {                      \
    count = count ? count : src.GetSize();                                                         \
    opscope::cube::Quantise(dst, src, opscope::cube::SheetOf(scale),                               \
                            opscope::cube::SheetOf(offset), count, count);                         \
  }                                                                                                \
  OPSCOPE_QUANT_HEAD(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                    \
                     Scratch const LocalTensor<T>& scale, opscope::Given<T> offset,                \
                     uint32_t channels = 0, uint32_t count = 0) {                                  \
    opscope::cube::Quantise(dst, src, opscope::cube::SheetOf(scale),                               \
                            opscope::cube::SheetOf(offset), channels ? channels : scale.GetSize(), \
                            count ? count : src.GetSize());                                        \
  }                                                                                                \
  OPSCOPE_QUANT_HEAD(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                    \
                     Scratch const LocalTensor<T>& scale, const LocalTensor<T>& offset,            \
                     uint32_t channels = 0, uint32_t = 0, uint32_t count = 0) {                    \
    opscope::cube::Quantise(dst, src, opscope::cube::SheetOf(scale),                               \
                            opscope::cube::SheetOf(offset), channels ? channels : scale.GetSize(), \
                            count ? count : src.GetSize());                                        \
  }                                                                                                \
  template <typename U, typename T, bool kTransposed>                                              \
  void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src,                       \
                       const LocalTensor<T>& offset, const LocalTensor<T>& scale,                  \
                       Scratch uint32_t k, const AntiQuantShapeInfo& at = {}) {                    \
    const uint32_t groups = at.scaleWidth ? kTransposed ? at.scaleWidth : at.scaleHeight           \
                                          : scale.GetShapeInfo().shape[kTransposed];               \
    opscope::cube::Antiquantise<kTransposed>(dst, src, opscope::cube::SheetOf(offset),             \
                                             opscope::cube::SheetOf(scale), k, groups);            \
  }                                                                                                \
  template <typename U, typename T, bool kTransposed>                                              \
  void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src,                       \
                       opscope::Given<T> offset, opscope::Given<T> scale, Scratch uint32_t,        \
                       const AntiQuantShapeInfo& = {}) {                                           \
    opscope::cube::Antiquantise<true>(dst, src, opscope::cube::SheetOf(offset),                    \
                                      opscope::cube::SheetOf(scale), src.GetSize(), 1);            \
  }
OPSCOPE_QUANT_FORMS()
OPSCOPE_QUANT_FORMS(OPSCOPE_SCRATCH)

}  // namespace AscendC
