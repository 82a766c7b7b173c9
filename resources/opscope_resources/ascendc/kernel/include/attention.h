// The library calls that attention and quantised matmuls use. Each is one exact step here.
#pragma once

namespace opscope::cube {

template <typename T>
Sheet SheetOf(const AscendC::LocalTensor<T>& tensor, int64_t pitch = 0) {
  return {tensor.Strided(), pitch};
}
template <typename T>
Sheet SheetOf(const T& scalar, int64_t = 0) {
  return {Scalar(scalar), 0};
}

}  // namespace opscope::cube

namespace AscendC {

#define OPSCOPE_FLASH_FORM(OwnMax, own_max, Scratch)                                              \
  template <typename T, bool kUpdates = false, bool = false, bool = false, bool kFractal = false, \
            const SoftmaxConfig& kHow = SOFTMAX_DEFAULT_CFG, typename U>                          \
  void SoftmaxFlashV2(const LocalTensor<T>& dst, OwnMax const LocalTensor<U>& sum,                \
                      const LocalTensor<U>& max, const LocalTensor<T>& src,                       \
                      const LocalTensor<T>& factor, const LocalTensor<U>& old_sum,                \
                      const LocalTensor<U>& old_max, Scratch const SoftMaxTiling& tiling,         \
                      const SoftMaxShapeInfo& given = {}) {                                       \
    if (kFractal) opscope::Unsupported("SoftmaxFlashV2", "in the NZ layout");                     \
    const SoftMaxShapeInfo shape = given.Or(src.GetShapeInfo(), tiling);                          \
    opscope::cube::SoftmaxStep(dst.At(), src.At(), {shape.srcM, shape.oriSrcK}, shape.srcK,       \
                               {sum.At(), max.At(), factor.At(), old_sum.At(), old_max.At(),      \
                                own_max, kUpdates, kHow.mode == SoftmaxMode::SOFTMAX_NORMAL});    \
  }
#define OPSCOPE_SCRATCH const LocalTensor<uint8_t>&,
#define OPSCOPE_OWN_MAX const LocalTensor<U>&own,
OPSCOPE_FLASH_FORM(, {}, )
OPSCOPE_FLASH_FORM(, {}, OPSCOPE_SCRATCH)
OPSCOPE_FLASH_FORM(OPSCOPE_OWN_MAX, own.At(), )
OPSCOPE_FLASH_FORM(OPSCOPE_OWN_MAX, own.At(), OPSCOPE_SCRATCH)

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t,
                                                 uint32_t, bool = false, bool = false, bool = false,
                                                 bool = false) {
  return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

#define OPSCOPE_SIMPLE_FORM(Scratch)                                                             \
  template <typename T, bool = false, bool = false, bool kFractal = false,                       \
            const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG, typename U>                              \
  void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum,                       \
                     const LocalTensor<U>& max, const LocalTensor<T>& src,                       \
                     Scratch const SoftMaxTiling& tiling, const SoftMaxShapeInfo& given = {}) {  \
    if (kFractal) opscope::Unsupported("SimpleSoftMax", "in the NZ layout");                     \
    const SoftMaxShapeInfo shape = given.Or(src.GetShapeInfo(), tiling);                         \
    opscope::cube::SoftmaxWith(dst.At(), sum.At(), max.At(), src.At(), {shape.srcM, shape.srcK}, \
                               shape.srcK);                                                      \
  }                                                                                              \
  template <typename T, bool = false, bool kFractal = false>                                     \
  void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,               \
                        const LocalTensor<T>& src, Scratch const SoftMaxTiling& tiling,          \
                        const SoftMaxShapeInfo& given = {}) {                                    \
    SoftmaxGrad<T, false, kFractal>(dst, gradient, src, tiling, true, given);                    \
  }
OPSCOPE_SIMPLE_FORM()
OPSCOPE_SIMPLE_FORM(OPSCOPE_SCRATCH)

template <typename T, typename U, bool kFractal = false, uint8_t kIsPacked = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& rows, const LocalTensor<U>& max, uint32_t from,
                      opscope::Given<T> to, const SoftMaxShapeInfo& shape) {
  if (kFractal) opscope::Unsupported("AdjustSoftMaxRes", "in the NZ layout");
  return opscope::cube::ReplaceRows(rows.At(),
                                    opscope::cube::SheetOf(max, kIsPacked ? 1 : 32 / sizeof(U)),
                                    from, opscope::Scalar(to), {shape.srcM, shape.srcK});
}

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
#define OPSCOPE_BYTE_SELECT(Name, Clear, Set)                                                \
  template <typename T, typename U, bool = true>                                             \
  void Name(const LocalTensor<T>& dst, const Clear& clear, const Set& set,                   \
            const LocalTensor<U>& mask, const LocalTensor<uint8_t>&,                         \
            const SelectWithBytesMaskShapeInfo& shape) {                                     \
    using opscope::cube::SheetOf;                                                            \
    const int64_t n = shape.srcLastAxis;                                                     \
    opscope::cube::ChooseByBytes(#Name, SheetOf(dst, n), SheetOf(clear, n), SheetOf(set, n), \
                                 SheetOf(mask, shape.maskLastAxis), {shape.firstAxis, n});   \
  }
OPSCOPE_BYTE_SELECT(Select, LocalTensor<T>, opscope::Given<T>)
OPSCOPE_BYTE_SELECT(Select, opscope::Given<T>, LocalTensor<T>)
OPSCOPE_BYTE_SELECT(SelectWithBytesMask, LocalTensor<T>, opscope::Given<T>)
OPSCOPE_BYTE_SELECT(SelectWithBytesMask, opscope::Given<T>, LocalTensor<T>)

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
#define OPSCOPE_DROP_FORM(Scratch)                                                                 \
  template <typename T, bool = false, uint32_t kMode = 0>                                          \
  void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
               const LocalTensor<uint8_t>& mask, Scratch float kept, const DropOutShapeInfo& at) { \
    opscope::cube::Drop(opscope::cube::SheetOf(dst, at.srcLastAxis), src.At(),                     \
                        opscope::cube::SheetOf(mask, at.maskLastAxis),                             \
                        kMode ? kMode > 2 : at.maskLastAxis < at.srcLastAxis, kept,                \
                        {at.firstAxis, at.srcLastAxis});                                           \
  }
OPSCOPE_DROP_FORM()
OPSCOPE_DROP_FORM(OPSCOPE_SCRATCH)
inline void DropOutBitModeInit(const LocalTensor<uint8_t>& = {}) {}

// A gated unit multiplies its first operand by the activation of its second.
#define OPSCOPE_GATED_FORM(Name, Extra, Scratch, activation)                             \
  template <typename T, bool = false>                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, \
            Extra Scratch uint32_t count) {                                              \
    activation;                                                                          \
    PipeBarrier<PIPE_V>();                                                               \
    Mul(dst, dst, a, count);                                                             \
  }
#define OPSCOPE_BETA float beta,
OPSCOPE_GATED_FORM(GeGLU, , , Gelu(dst, b, count))
OPSCOPE_GATED_FORM(GeGLU, , OPSCOPE_SCRATCH, Gelu(dst, b, count))
OPSCOPE_GATED_FORM(ReGlu, , , Relu(dst, b, count))
OPSCOPE_GATED_FORM(ReGlu, , OPSCOPE_SCRATCH, Relu(dst, b, count))
OPSCOPE_GATED_FORM(SwiGLU, OPSCOPE_BETA, , Swish(dst, b, count, T(beta)))
OPSCOPE_GATED_FORM(SwiGLU, OPSCOPE_BETA, OPSCOPE_SCRATCH, Swish(dst, b, count, T(beta)))

}  // namespace AscendC
