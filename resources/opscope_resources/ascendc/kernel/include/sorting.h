// Descending sorts. A sorted item takes 8 bytes: the score in the first, the index in the last 4.
#pragma once

namespace AscendC {

template <typename T>
constexpr uint32_t GetSortLen(uint32_t count) {
  return count * 8 / sizeof(T);
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t count) {
  return GetSortLen<T>(count);
}

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indices, int32_t repeats) {
  opscope::SortRuns("Sort32", dst.At(), scores.At(), indices.At(), 32 * repeats, 32);
}
template <typename T>
void Concat(LocalTensor<T>& prepared, const LocalTensor<T>& scores, const LocalTensor<T>&,
            int32_t) {
  prepared = scores;
}
template <typename T, bool kWhole>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
          const LocalTensor<uint32_t>& indices, const LocalTensor<T>&, int32_t repeats) {
  opscope::SortRuns("Sort", dst.At(), scores.At(), indices.At(), 32 * repeats,
                    kWhole ? 32 * repeats : 32);
}
template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
             const LocalTensor<T>& sorted, int32_t repeats) {
  opscope::Unpack(scores.At(), indices.At(), sorted.At(), 32 * repeats);
}

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}

  LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[4], bool stop_early, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stop_early),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& how) {
  const opscope::Tensor lists[] = {src.src1.At(), src.src2.At(), src.src3.At(), src.src4.At()};
  opscope::Merge(dst.At(), lists, how.elementLengths, how.validBit, how.ifExhaustedSuspension,
                 how.repeatTimes);
}
inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  const uint16_t* counts = opscope::MergedCounts();
  first = counts[0], second = counts[1], third = counts[2], fourth = counts[3];
}
template <typename T, bool kStopEarly = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
             uint32_t taken[4], uint16_t valid, int32_t repeats) {
  MrgSort(dst, src, MrgSort4Info(lengths, kStopEarly, valid, repeats));
  if (!kStopEarly) return;
  opscope::Order("MrgSort", opscope::Pipe::kV, opscope::Pipe::kS);
  for (int list = 0; list < 4; ++list) taken[list] = opscope::MergedCounts()[list];
}

}  // namespace AscendC
