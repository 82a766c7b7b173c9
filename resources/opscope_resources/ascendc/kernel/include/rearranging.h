// Gathers, broadcasts and transposes.
#pragma once

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count) {
  opscope::GatherElements(dst.Strided(), src.At(), offsets.At(), base, opscope::Count(count));
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, opscope::Mask mask,
            uint8_t repeats, uint16_t dst_stride) {
  opscope::GatherElements(dst.Strided(1, dst_stride), src.At(), offsets.At(), base,
                          mask.Times(repeats));
}

enum class GatherMaskMode { VERSION_V1, VERSION_V2 };
struct GatherMaskParams {
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};
template <typename T, typename U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counts, uint32_t count, const GatherMaskParams& at, uint64_t& kept) {
  const opscope::Operand bits = pattern.Strided(1, at.src1RepeatStride);
  kept = opscope::GatherByMask(dst.At(), src.Strided(at.src0BlockStride, at.src0RepeatStride),
                               &bits, 0, counts ? count : 256 / sizeof(T), at.repeatTimes);
}
template <typename T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts,
                uint32_t count, const GatherMaskParams& at, uint64_t& kept) {
  kept = opscope::GatherByMask(dst.At(), src.Strided(at.src0BlockStride, at.src0RepeatStride),
                               nullptr, pattern, counts ? count : 256 / sizeof(T), at.repeatTimes);
}

struct BrcbRepeatParams {
  uint16_t dstBlkStride = 1, dstRepStride = 8;
};
template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
          const BrcbRepeatParams& at) {
  opscope::FillBlocks(dst.Strided(at.dstBlkStride, at.dstRepStride), src.At(), repeats);
}

struct TransDataTo5HDParams {
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};
template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                    const TransDataTo5HDParams& at) {
  opscope::Tensor to[16], from[16];
  for (int row = 0; row < 16; ++row) to[row] = dst[row].At(), from[row] = src[row].At();
  opscope::TransposeBlocks("TransDataTo5HD", to, from, at.repeatTimes, at.dstRepStride,
                           at.srcRepStride, at.dstHighHalf, at.srcHighHalf);
}
template <typename T>
void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16],
                    const TransDataTo5HDParams& at) {
  LocalTensor<T> to[16], from[16];
  for (int row = 0; row < 16; ++row) {
    to[row] = LocalTensor<T>(TPosition::VECCALC, dst[row], 0);
    from[row] = LocalTensor<T>(TPosition::VECCALC, src[row], 0);
  }
  TransDataTo5HD(to, from, at);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& at) {
  uint64_t to[16], from[16];
  for (int row = 0; row < 16; ++row) to[row] = dst.GetValue(row), from[row] = src.GetValue(row);
  TransDataTo5HD<T>(to, from, at);
}
template <typename T>
void TransDataTo5HDImpl(T* const dst[16], T* const src[16], const TransDataTo5HDParams& at) {
  TransDataTo5HD<T>(reinterpret_cast<const uint64_t*>(dst), reinterpret_cast<const uint64_t*>(src),
                    at);
}
template <typename T>
void TransDataTo5HDImpl(const uint64_t dst[16], const uint64_t src[16],
                        const TransDataTo5HDParams& at) {
  TransDataTo5HD<T>(dst, src, at);
}
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  opscope::Tensor to[16], from[16];
  for (int row = 0; row < 16; ++row) to[row] = dst.At(16 * row), from[row] = src.At(16 * row);
  opscope::TransposeBlocks("Transpose", to, from, 1, 0, 0, false, false);
}

#define OPSCOPE_BROADCAST(Name)                                                              \
  template <typename T, int32_t kRank, int32_t kAxis, bool = false>                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape, \
            const uint32_t* src_shape, const LocalTensor<uint8_t>& = {}) {                   \
    const int64_t to[] = {kRank > 1 ? dst_shape[0] : 1, dst_shape[kRank - 1]};               \
    const int64_t from[] = {kRank > 1 ? src_shape[0] : 1, src_shape[kRank - 1]};             \
    opscope::Stretch(dst.At(), src.At(), to, from);                                          \
  }
OPSCOPE_BROADCAST(Broadcast)
OPSCOPE_BROADCAST(BroadCast)

}  // namespace AscendC
