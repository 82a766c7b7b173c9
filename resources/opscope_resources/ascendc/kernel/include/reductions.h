// Sums and extremes: of pairs, of blocks, of repeats, and of everything.
#pragma once

namespace AscendC {

enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType { SUM = 1, MAX, MIN };

template <ReduceType kFold, typename T, typename U, bool kSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, opscope::Mask mask,
                  int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  constexpr const char* kNames[] = {"", "WholeReduceSum", "WholeReduceMax", "WholeReduceMin"};
  opscope::FoldRepeats(
      kNames[int(kFold)], opscope::Fold(kFold), dst.At(), dst_stride,
      src.Strided(block_stride, repeat_stride), mask.Times(uint8_t(repeats), kSetMask),
      opscope::ResultOrder(kFold == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order));
}
template <ReduceType kFold, typename T, typename U, bool kSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, opscope::Mask mask,
                     int32_t repeats, int32_t dst_stride, int32_t block_stride,
                     int32_t repeat_stride) {
  constexpr const char* kNames[] = {"", "BlockReduceSum", "BlockReduceMax", "BlockReduceMin"};
  opscope::FoldGroups(kNames[int(kFold)], opscope::Fold(kFold), false, dst.At(), dst_stride,
                      src.Strided(block_stride, repeat_stride),
                      mask.Times(uint8_t(repeats), kSetMask));
}
template <typename T, bool kSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                   opscope::Mask mask, int32_t dst_stride, int32_t block_stride,
                   int32_t repeat_stride) {
  opscope::FoldGroups("PairReduceSum", opscope::Fold::kSum, true, dst.At(), dst_stride,
                      src.Strided(block_stride, repeat_stride),
                      mask.Times(uint8_t(repeats), kSetMask));
}
template <typename T, bool kSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                     int32_t mask, int32_t, int32_t block_stride, int32_t dst_stride,
                     int32_t repeat_stride) {
  ReduceRepeat<ReduceType::SUM, T, T, kSetMask>(dst, src, mask, repeats, dst_stride, block_stride,
                                                repeat_stride);
}

// The older names. Those for blocks take the repeats before the mask.
#define OPSCOPE_REDUCTIONS(Name, kFold)                                                            \
  template <typename T, bool kSetMask = true>                                                      \
  void WholeReduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, opscope::Mask mask, \
                         int32_t repeats, int32_t dst_stride, int32_t block_stride,                \
                         int32_t repeat_stride,                                                    \
                         ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                     \
    ReduceRepeat<kFold, T, T, kSetMask>(dst, src, mask, repeats, dst_stride, block_stride,         \
                                        repeat_stride, order);                                     \
  }                                                                                                \
  template <typename T, bool kSetMask = true>                                                      \
  void BlockReduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,    \
                         opscope::Mask mask, int32_t dst_stride, int32_t block_stride,             \
                         int32_t repeat_stride) {                                                  \
    ReduceDataBlock<kFold, T, T, kSetMask>(dst, src, mask, repeats, dst_stride, block_stride,      \
                                           repeat_stride);                                         \
  }                                                                                                \
  template <typename T, bool = true>                                                               \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&,   \
                    int32_t count, bool index = false) {                                           \
    opscope::FoldAll("Reduce" #Name, opscope::Fold(kFold), dst.At(), src.Strided(),                \
                     opscope::Count(count), index);                                                \
  }                                                                                                \
  template <typename T>                                                                            \
  void Reduce##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&,   \
                    opscope::Mask mask, int32_t repeats, int32_t repeat_stride,                    \
                    bool index = false) {                                                          \
    opscope::FoldAll("Reduce" #Name, opscope::Fold(kFold), dst.At(),                               \
                     src.Strided(1, repeat_stride), mask.Times(repeats), index);                   \
  }
OPSCOPE_REDUCTIONS(Sum, ReduceType::SUM)
OPSCOPE_REDUCTIONS(Max, ReduceType::MAX)
OPSCOPE_REDUCTIONS(Min, ReduceType::MIN)

template <typename T>
void GetReduceMaxMinCount(T& value, T& index) {
  double found;
  uint32_t place;
  opscope::LastFold(found, place);
  value = static_cast<T>(found);
  index = GetScalarBitcodeValue<T>(place);
}
template <typename T>
T GetAccVal() {
  T value, index;
  GetReduceMaxMinCount(value, index);
  return value;
}
template <typename T>
T GetReduceRepeatSumSpr() {
  return GetAccVal<T>();
}
inline uint64_t GetAccVal() { return GetScalarBitcodeValue<uint32_t>(GetAccVal<float>()); }

}  // namespace AscendC

inline uint64_t get_acc_val() { return AscendC::GetAccVal(); }
