// The elementwise instructions of instructions.def, and casts and fills.
#pragma once

namespace opscope {

using AscendC::LocalTensor;

template <typename D, typename S>
void Repeated(Op op, const LocalTensor<D>& dst, const LocalTensor<S>& src, Operand scalar,
              Extent extent, const AscendC::UnaryRepeatParams& at) {
  Elementwise(op, dst.Strided(at.dstBlkStride, at.dstRepStride),
              src.Strided(at.srcBlkStride, at.srcRepStride), scalar, extent);
}

template <typename D, typename S>
void Repeated(Op op, const LocalTensor<D>& dst, const LocalTensor<S>& a, const LocalTensor<S>& b,
              Extent extent, const AscendC::BinaryRepeatParams& at) {
  Elementwise(op, dst.Strided(at.dstBlkStride, at.dstRepStride),
              a.Strided(at.src0BlkStride, at.src0RepStride),
              b.Strided(at.src1BlkStride, at.src1RepStride), extent);
}

constexpr Operand kNoOperand{.is_scalar = true};

}  // namespace opscope

namespace AscendC {

// Kernels pass these as template arguments, so their signatures are the documented ones.
#define UNARY(Name, ...)                                                                          \
  template <typename T>                                                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {         \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), src.Strided(), opscope::kNoOperand, \
                         opscope::Count(count));                                                  \
  }                                                                                               \
  template <typename T, bool kSetMask = true>                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, opscope::Mask mask,             \
            uint8_t repeats, const UnaryRepeatParams& strides) {                                  \
    opscope::Repeated(opscope::Op::k##Name, dst, src, opscope::kNoOperand,                        \
                      mask.Times(repeats, kSetMask), strides);                                    \
  }                                                                                               \
  template <typename T, bool kSetMask = true>                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint64_t mask, uint8_t repeats, \
            const UnaryRepeatParams& strides) {                                                   \
    Name<T, kSetMask>(dst, src, opscope::Mask(mask), repeats, strides);                           \
  }

#define BINARY(Name, ...)                                                                       \
  template <typename T>                                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,        \
            const int32_t& count) {                                                             \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), a.Strided(), b.Strided(),         \
                         opscope::Count(count));                                                \
  }                                                                                             \
  template <typename T, bool kSetMask = true>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,        \
            opscope::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {           \
    opscope::Repeated(opscope::Op::k##Name, dst, a, b, mask.Times(repeats, kSetMask), strides); \
  }                                                                                             \
  template <typename T, bool kSetMask = true>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,        \
            uint64_t mask, uint8_t repeats, const BinaryRepeatParams& strides) {                \
    Name<T, kSetMask>(dst, a, b, opscope::Mask(mask), repeats, strides);                        \
  }

#define SCALAR(Name, ...)                                                                          \
  template <typename T, bool kSetMask = true>                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opscope::Given<T>& scalar, \
            const int32_t& count) {                                                                \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), src.Strided(),                       \
                         opscope::Scalar(scalar), opscope::Count(count));                          \
  }                                                                                                \
  template <typename T, bool kSetMask = true>                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opscope::Given<T>& scalar, \
            opscope::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides) {               \
    opscope::Repeated(opscope::Op::k##Name, dst, src, opscope::Scalar(scalar),                     \
                      mask.Times(repeats, kSetMask), strides);                                     \
  }                                                                                                \
  template <typename T, bool kSetMask = true>                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opscope::Given<T>& scalar, \
            uint64_t mask, uint8_t repeats, const UnaryRepeatParams& strides) {                    \
    Name<T, kSetMask>(dst, src, scalar, opscope::Mask(mask), repeats, strides);                    \
  }

// A library call takes a count or the whole source, with or without scratch memory.
#define OPSCOPE_LIBRARY_FORMS(Name, whole, first, second, ...)                          \
  template <typename T, bool = false, bool = false>                                     \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const uint32_t count) {             \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), first, second,            \
                         opscope::Count(count));                                        \
  }                                                                                     \
  template <typename T, bool = false, bool = false>                                     \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>&,        \
            const uint32_t count) {                                                     \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), first, second,            \
                         opscope::Count(count));                                        \
  }                                                                                     \
  template <typename T, bool = false, bool = false>                                     \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>& = {}) { \
    opscope::Elementwise(opscope::Op::k##Name, dst.Strided(), first, second,            \
                         opscope::Count(whole.GetSize()));                              \
  }
#define MATH(Name, ...) \
  OPSCOPE_LIBRARY_FORMS(Name, a, a.Strided(), opscope::kNoOperand, const LocalTensor<T>& a)
#define MATH2(Name, ...)                                                            \
  OPSCOPE_LIBRARY_FORMS(Name, a, a.Strided(), b.Strided(), const LocalTensor<T>& a, \
                        const LocalTensor<T>& b)
#define INNER(...)
#include "instructions.def"

OPSCOPE_LIBRARY_FORMS(Power, a, a.Strided(), opscope::Scalar(b), const LocalTensor<T>& a,
                      const opscope::Given<T>& b)
OPSCOPE_LIBRARY_FORMS(Power, b, opscope::Scalar(a), b.Strided(), const opscope::Given<T>& a,
                      const LocalTensor<T>& b)
OPSCOPE_LIBRARY_FORMS(ClampMax, a, a.Strided(), opscope::Scalar(b), const LocalTensor<T>& a,
                      const opscope::Given<T> b)
OPSCOPE_LIBRARY_FORMS(ClampMin, a, a.Strided(), opscope::Scalar(b), const LocalTensor<T>& a,
                      const opscope::Given<T> b)

template <typename T, bool = false>
void ClampMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
              opscope::Given<T> scalar, uint32_t count) {
  ClampMax(dst, src, scalar, count);
}
template <typename T, bool = false>
void ClampMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
              opscope::Given<T> scalar, uint32_t count) {
  ClampMin(dst, src, scalar, count);
}
template <typename T, uint8_t kTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         uint32_t count) {
  Exp(dst, src, count);
}
template <typename T, uint8_t kTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  Exp(dst, src, count);
}
template <typename T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
           opscope::Given<T> beta) {
  opscope::Elementwise(opscope::Op::kSwish, dst.Strided(), src.Strided(), opscope::Scalar(beta),
                       opscope::Count(count));
}

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const opscope::Given<U>& scalar,
          const int32_t& count) {
  opscope::Elementwise(opscope::Op::kAxpy, dst.Strided(), src.Strided(), opscope::Scalar(scalar),
                       opscope::Count(count));
}
template <typename T, typename U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, opscope::Given<U> scalar,
          const LocalTensor<uint8_t>&, uint32_t count) {
  Axpy(dst, src, scalar, count);
}
template <typename T, typename U, bool kSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const opscope::Given<U>& scalar,
          opscope::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides) {
  opscope::Repeated(opscope::Op::kAxpy, dst, src, opscope::Scalar(scalar),
                    mask.Times(repeats, kSetMask), strides);
}
template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b,
               const int32_t& count) {
  opscope::Elementwise(opscope::Op::kMulAddDst, dst.Strided(), a.Strided(), b.Strided(),
                       opscope::Count(count));
}
template <typename T, typename U, bool kSetMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b,
               opscope::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {
  opscope::Repeated(opscope::Op::kMulAddDst, dst, a, b, mask.Times(repeats, kSetMask), strides);
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
          const uint32_t count) {
  opscope::Convert(dst.Strided(), src.Strided(), static_cast<opscope::Rounding>(mode),
                   opscope::Count(count));
}
template <typename T, typename U, bool kSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
          opscope::Mask mask, uint8_t repeats, const UnaryRepeatParams& at) {
  opscope::Convert(dst.Strided(at.dstBlkStride, at.dstRepStride),
                   src.Strided(at.srcBlkStride, at.srcRepStride),
                   static_cast<opscope::Rounding>(mode), mask.Times(repeats, kSetMask));
}
inline void SetDeqScale(half scale) { opscope::SetScale(scale); }

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const opscope::Given<T>& scalar, const int32_t& count) {
  opscope::Move("Duplicate", dst.Strided(), opscope::Scalar(scalar), opscope::Count(count));
}
template <typename T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const opscope::Given<T>& scalar, opscope::Mask mask,
               uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride) {
  opscope::Move("Duplicate", dst.Strided(block_stride, repeat_stride), opscope::Scalar(scalar),
                mask.Times(repeats, kSetMask));
}

struct CopyRepeatParams {
  uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};
template <typename T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, opscope::Mask mask, uint8_t repeats,
          const CopyRepeatParams& at) {
  opscope::CopyRepeats(dst.Strided(at.dstStride, at.dstRepeatSize),
                       src.Strided(at.srcStride, at.srcRepeatSize), mask.Times(repeats, kSetMask));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const opscope::Given<T>& first, uint32_t count) {
  opscope::Sequence("CreateVecIndex", dst.Strided(), first, 1, opscope::Count(count));
}
template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const opscope::Given<T>& first, opscope::Mask mask,
                    uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride) {
  opscope::Sequence("CreateVecIndex", dst.Strided(block_stride, repeat_stride), first, 1,
                    mask.Times(repeats));
}
template <typename T>
void ArithProgression(const LocalTensor<T>& dst, opscope::Given<T> first, opscope::Given<T> step,
                      int32_t count) {
  opscope::Sequence("ArithProgression", dst.Strided(), first, step, opscope::Count(count));
}
template <typename T>
void Arange(const LocalTensor<T>& dst, opscope::Given<T> first, opscope::Given<T> step,
            int32_t count) {
  ArithProgression(dst, first, step, count);
}

}  // namespace AscendC
