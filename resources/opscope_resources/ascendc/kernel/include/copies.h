// Copies between global memory and UB. A stride here is the gap from one row's end to the next.
#pragma once

namespace AscendC {

// In blocks for DataCopy; for DataCopyPad, as `DataCopyExtParams`.
struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(uint16_t count, uint16_t length, uint16_t source_gap, uint16_t target_gap)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(target_gap) {}

  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0, srcGap;
  };
  union {
    uint16_t dstStride = 0, dstGap;
  };
};

// The length and the gap in global memory are bytes, and the gap in UB is blocks.
struct DataCopyExtParams {
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t count, uint32_t length, uint32_t source_gap, uint32_t target_gap,
                    uint32_t)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(target_gap) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool is_pad, uint8_t left, uint8_t right, T value)
      : isPad(is_pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

struct DataCopyPadParams {
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  uint64_t paddingValue = 0;  // its bits
};

}  // namespace AscendC

namespace opscope {

template <typename T>
Tensor Pointed(T* address) {
  return {reinterpret_cast<uint8_t*>(address), kNoBuffer, kTypeOf<T>};
}

inline Rows BlockRows(const AscendC::DataCopyParams& copy) {
  const int64_t length = 32 * copy.blockLen;
  return {copy.blockCount, length, length + 32 * copy.srcStride, length + 32 * copy.dstStride};
}

// What is left of a block is dropped, silently as on the chip.
template <typename T>
Rows WholeBlocks(uint32_t count) {
  const int64_t length = 32 * static_cast<uint16_t>(BytesOf<T>(count) / 32);
  return {1, length, length, length, true};
}

template <typename T, typename Copy>
void PaddedIn(Tensor dst, Tensor src, const Copy& copy, Padding pad) {
  const int64_t length = copy.blockLen;
  const int64_t padded = (length + BytesOf<T>(pad.left + pad.right) + 31) / 32 * 32;
  const Rows rows{copy.blockCount, length, length + copy.srcStride, padded + 32ll * copy.dstStride};
  CopyIn("DataCopyPad", dst, src, rows, &pad);
}

template <typename Copy>
void PaddedOut(Tensor dst, Tensor src, const Copy& copy) {
  const int64_t length = copy.blockLen, padded = (length + 31) / 32 * 32;
  CopyOut("DataCopyPad", dst, src,
          {copy.blockCount, length, padded + 32ll * copy.srcStride, length + copy.dstStride});
}

}  // namespace opscope

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
  opscope::CopyIn("DataCopy", dst.At(), src.At(), opscope::WholeBlocks<T>(count), nullptr);
}
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& copy) {
  opscope::CopyIn("DataCopy", dst.At(), src.At(), opscope::BlockRows(copy), nullptr);
}
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  opscope::CopyOut("DataCopy", dst.At(), src.At(), opscope::WholeBlocks<T>(count));
}
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& copy) {
  opscope::CopyOut("DataCopy", dst.At(), src.At(), opscope::BlockRows(copy));
}
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  opscope::CopyWithin(dst.At(), src.At(), opscope::WholeBlocks<T>(count));
}
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& copy) {
  opscope::CopyWithin(dst.At(), src.At(), opscope::BlockRows(copy));
}

template <typename T, typename U = T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& copy, const DataCopyPadExtParams<U>& pad) {
  const uint64_t bits = opscope::Scalar(pad.paddingValue).bits;
  opscope::PaddedIn<T>(dst.At(), src.At(), copy,
                       {pad.leftPadding, pad.rightPadding, pad.isPad, bits});
}
template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& copy,
                 const DataCopyPadParams& pad) {
  opscope::PaddedIn<T>(dst.At(), src.At(), copy,
                       {pad.leftPadding, pad.rightPadding, pad.isPad, pad.paddingValue});
}
template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& copy) {
  opscope::PaddedOut(dst.At(), src.At(), copy);
}
template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& copy) {
  opscope::PaddedOut(dst.At(), src.At(), copy);
}
// The library's inner forms, which kernels call with addresses.
template <typename T, typename Copy, typename Pad>
void DataCopyPadGm2UBImpl(T* dst, T* src, const Copy& copy, const Pad& pad) {
  const uint64_t bits = opscope::Scalar(pad.paddingValue).bits;
  opscope::PaddedIn<T>(opscope::Pointed(dst), opscope::Pointed(src), copy,
                       {pad.leftPadding, pad.rightPadding, pad.isPad, bits});
}
template <typename T, typename Copy>
void DataCopyPadUB2GMImpl(T* dst, T* src, const Copy& copy) {
  opscope::PaddedOut(opscope::Pointed(dst), opscope::Pointed(src), copy);
}
template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  opscope::SetPadding(opscope::Scalar(value).bits);
}

template <typename T>
void SetAtomicAdd() {
  opscope::SetAtomic(opscope::Fold::kSum, opscope::kTypeOf<T>);
}
template <typename T>
void SetAtomicMax() {
  opscope::SetAtomic(opscope::Fold::kMax, opscope::kTypeOf<T>);
}
template <typename T>
void SetAtomicMin() {
  opscope::SetAtomic(opscope::Fold::kMin, opscope::kTypeOf<T>);
}
inline void SetAtomicNone() { set_atomic_none(); }
inline void DisableDmaAtomic() { set_atomic_none(); }

template <typename T>
void InitOutput(GlobalTensor<T> dst, uint32_t count, opscope::Given<T> value = 0) {
  opscope::FillGlobal("InitOutput", dst.At(), opscope::Scalar(value), count);
}
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, opscope::Given<T> value) {
  opscope::FillGlobal("InitGlobalMemory", dst.At(), opscope::Scalar(value), count);
  PipeBarrier<PIPE_MTE3>();
}
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, opscope::Given<T> value) {
  InitGlobalMemory(dst, count, value);
}

// Scalar stores reach global memory at once here; the runtime checks who shares a cache line.
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL, typename Tensor>
void DataCacheCleanAndInvalid(const Tensor&) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}

}  // namespace AscendC
