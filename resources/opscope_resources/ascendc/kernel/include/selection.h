// Comparisons, which give one bit for each element, and selection by such bits.
#pragma once

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
             CMPMODE mode, uint32_t count) {
  opscope::CompareInto(dst.At(), a.Strided(), b.Strided(), opscope::Comparison(mode),
                       opscope::Count(count));
}
template <typename T, typename U, bool kSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
             CMPMODE mode, opscope::Mask mask, uint8_t repeats, const BinaryRepeatParams& at) {
  opscope::CompareInto(dst.At(), a.Strided(at.src0BlkStride, at.src0RepStride),
                       b.Strided(at.src1BlkStride, at.src1RepStride), opscope::Comparison(mode),
                       mask.Times(repeats, kSetMask));
}
template <typename T, bool kSetMask = true>
void Compare(const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, opscope::Mask mask,
             const BinaryRepeatParams& at) {
  opscope::CompareInto(opscope::CompareRegister(), a.Strided(at.src0BlkStride),
                       b.Strided(at.src1BlkStride), opscope::Comparison(mode),
                       mask.Times(1, kSetMask));
}

#define OPSCOPE_COMPARE_SCALAR(Name)                                                               \
  template <typename T, typename U>                                                                \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& a, opscope::Given<T> b, CMPMODE mode, \
            uint32_t count) {                                                                      \
    opscope::CompareInto(dst.At(), a.Strided(), opscope::Scalar(b), opscope::Comparison(mode),     \
                         opscope::Count(count));                                                   \
  }                                                                                                \
  template <typename T, typename U, bool kSetMask = true>                                          \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& a, opscope::Given<T> b, CMPMODE mode, \
            opscope::Mask mask, uint8_t repeats, const UnaryRepeatParams& at) {                    \
    opscope::CompareInto(dst.At(), a.Strided(at.srcBlkStride, at.srcRepStride),                    \
                         opscope::Scalar(b), opscope::Comparison(mode),                            \
                         mask.Times(repeats, kSetMask));                                           \
  }
OPSCOPE_COMPARE_SCALAR(CompareScalar)
OPSCOPE_COMPARE_SCALAR(Compares)

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
  opscope::MoveCompareRegister(dst.At(), false);
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src) {
  opscope::MoveCompareRegister(src.At(), true);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            const LocalTensor<T>& b, SELMODE mode, uint32_t count) {
  opscope::Choose(dst.Strided(), bits.At(), mode == SELMODE::VSEL_CMPMASK_SPR, a.Strided(),
                  b.Strided(), opscope::Count(count));
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            opscope::Given<T> b, SELMODE, uint32_t count) {
  opscope::Choose(dst.Strided(), bits.At(), false, a.Strided(), opscope::Scalar(b),
                  opscope::Count(count));
}
template <typename T, typename U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            const LocalTensor<T>& b, SELMODE mode, opscope::Mask mask, uint8_t repeats,
            const BinaryRepeatParams& at) {
  opscope::Choose(dst.Strided(at.dstBlkStride, at.dstRepStride), bits.At(),
                  mode == SELMODE::VSEL_CMPMASK_SPR, a.Strided(at.src0BlkStride, at.src0RepStride),
                  b.Strided(at.src1BlkStride, at.src1RepStride), mask.Times(repeats, kSetMask));
}
template <typename T, typename U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            opscope::Given<T> b, SELMODE, opscope::Mask mask, uint8_t repeats,
            const BinaryRepeatParams& at) {
  opscope::Choose(dst.Strided(at.dstBlkStride, at.dstRepStride), bits.At(), false,
                  a.Strided(at.src0BlkStride, at.src0RepStride), opscope::Scalar(b),
                  mask.Times(repeats, kSetMask));
}

// The forms with no mask take from the compare register a scalar, the bits, or their address.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            uint8_t repeats, const BinaryRepeatParams& at) {
  T scalar;
  __builtin_memcpy(&scalar, opscope::CompareRegister().address, sizeof scalar);
  Select<T, U, false>(dst, bits, a, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE, 0, repeats, at);
}
template <typename T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
            uint8_t repeats, const BinaryRepeatParams& at) {
  opscope::Slot bits{opscope::CompareRegister().address, 0, opscope::kNoBuffer};
  if (kMode != SELMODE::VSEL_CMPMASK_SPR) {
    uint32_t offset;
    __builtin_memcpy(&offset, bits.address, sizeof offset);
    bits.address = opscope::LocalAddress(opscope::Space::kUb, offset);
  }
  Select<T, uint8_t, false>(dst, LocalTensor<uint8_t>(bits), a, b, kMode, 0, repeats, at);
}

}  // namespace AscendC
