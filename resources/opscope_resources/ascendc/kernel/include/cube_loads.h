// Copies into L1, L0A and L0B. A fractal is 16 rows of 32 bytes.
#pragma once

namespace AscendC {

// The strides in NZ count blocks, except that between matrices; all others count elements.
struct Nd2NzParams {
  Nd2NzParams() = default;
  Nd2NzParams(uint16_t count, uint16_t rows, uint16_t columns, uint16_t source_matrix_stride,
              uint16_t source_pitch, uint16_t column_stride, uint16_t row_stride,
              uint16_t matrix_stride)
      : ndNum(count),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcDValue(source_pitch),
        dstNzC0Stride(column_stride),
        dstNzNStride(row_stride),
        dstNzMatrixStride(matrix_stride) {}

  uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;

  opscope::cube::Reshaping Of(int64_t size) const {
    return {ndNum,
            nValue,
            dValue * size,
            srcDValue * size,
            srcNdMatrixStride * size,
            32 * dstNzNStride,
            32 * dstNzC0Stride,
            dstNzMatrixStride * size};
  }
};
template <typename T, bool = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& how) {
  opscope::cube::ToFractals(dst.At(), src.At(), how.Of(sizeof(T)));
}
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& how) {
  opscope::cube::ToFractals(dst.At(), src.At(), how.Of(sizeof(T)));
}

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(uint16_t count, uint16_t rows, uint16_t columns, uint16_t source_matrix_stride,
                  uint16_t column_stride, uint16_t pitch, uint16_t matrix_stride)
      : ndNum(count),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcNStride(column_stride),
        dstDStride(pitch),
        dstNdMatrixStride(matrix_stride) {}

  uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;
};
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& how) {
  constexpr int64_t kSize = sizeof(T);
  opscope::cube::FromFractals(dst.At(), src.At(),
                              {how.ndNum, how.nValue, how.dValue * kSize, how.dstDStride * kSize,
                               how.dstNdMatrixStride * kSize, 16 * kSize,
                               16 * kSize * how.srcNStride, 256 * kSize * how.srcNdMatrixStride});
}

// Into the bias table, which holds float16 as float32.
template <typename T, typename U>
  requires(std::is_same_v<T, float> && std::is_same_v<U, half>)
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& copy) {
  opscope::CopyWithin(dst.At(), src.At(), opscope::BlockRows(copy));
}

struct LoadData2DParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

template <typename T, template <typename> class Source>
void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const LoadData2DParams& at) {
  const int64_t stride = at.addrMode ? -at.srcStride : at.srcStride;
  opscope::cube::LoadFractals(
      dst.At(), src.At(), {at.repeatTimes, at.startIndex, stride, at.dstGap, 0}, at.ifTranspose);
}

struct LoadData2dTransposeParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};
template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& at) {
  const int64_t stride = at.addrMode ? -at.srcStride : at.srcStride;
  opscope::cube::LoadSquares(dst.At(), src.At(),
                             {at.repeatTimes, at.startIndex, stride, at.dstGap, at.dstFracGap});
}

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };
constexpr int32_t PAD_SIZE = 4;

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode mode) {
  opscope::CubeRegisters().maps[int(mode)] = {height, width, pads[0], pads[1], pads[2], pads[3]};
}
inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
  SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}
template <typename T>
void SetLoadDataPaddingValue(T value) {
  opscope::CubeRegisters().padding = opscope::Scalar(value).bits;
}

struct LoadDataRepeatParam {
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;
  uint16_t dstStride = 0;
};
template <typename = void>
void SetLoadDataRepeat(const LoadDataRepeatParam& repeat) {
  if (repeat.repeatTime != 1) opscope::Unsupported("SetLoadDataRepeat", "with several repeats");
}

template <typename T>
struct LoadData3DParamsV2 {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels,
                     uint16_t k, uint16_t m, uint16_t first_k, uint16_t first_m, uint8_t stride_w,
                     uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,
                     uint8_t dilation_h, bool transposes, bool small_k, T pad, bool wide = false,
                     bool high = false, bool right = false)
      : padList{pads[0], pads[1], pads[2], pads[3]},
        l1H(height),
        l1W(width),
        channelSize(channels),
        kExtension(k),
        mExtension(m),
        kStartPt(first_k),
        mStartPt(first_m),
        strideW(stride_w),
        strideH(stride_h),
        filterW(filter_w),
        filterH(filter_h),
        dilationFilterW(dilation_w),
        dilationFilterH(dilation_h),
        enTranspose(transposes),
        enSmallK(small_k),
        padValue(pad),
        filterSizeW(wide),
        filterSizeH(high),
        fMatrixCtrl(right) {}

  uint8_t padList[PAD_SIZE] = {};
  uint16_t l1H = 0, l1W = 0, channelSize = 0;
  uint16_t kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1;
  uint8_t dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue = 0;
  bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

template <typename T, IsResetLoad3dConfig kSets = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2<U>& at) {
  if (kSets.isSetFMatrix) SetFmatrix(at.l1H, at.l1W, at.padList, FmatrixMode(at.fMatrixCtrl));
  if (kSets.isSetPadding) SetLoadDataPaddingValue(at.padValue);
  opscope::CubeRegisters().map = at.fMatrixCtrl;
  opscope::cube::LoadUnfolded(dst.At(), src.At(),
                              {at.channelSize,
                               at.mStartPt,
                               at.mExtension,
                               at.kStartPt,
                               at.kExtension,
                               {at.filterH + 256 * at.filterSizeH, at.strideH, at.dilationFilterH},
                               {at.filterW + 256 * at.filterSizeW, at.strideW, at.dilationFilterW},
                               at.enTranspose});
}

struct LoadData3DParamsV2Pro {
  LoadData3DParamsV2Pro() {}  // so that a braced list is not taken for one

  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false;
  bool fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x10101010101;
};
template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LoadData3DParamsV2Pro& at) {
  const auto extent = [&](int field) { return uint16_t(at.extConfig >> 16 * field); };
  const auto filter = [&](int field) { return uint8_t(at.filterConfig >> 8 * field); };
  opscope::CubeRegisters().map = at.fMatrixCtrl;
  opscope::cube::LoadUnfolded(dst.At(), src.At(),
                              {at.channelSize,
                               extent(3),
                               extent(1),
                               extent(2),
                               extent(0),
                               {filter(3) + 256 * at.filterSizeH, filter(1), filter(5)},
                               {filter(2) + 256 * at.filterSizeW, filter(0), filter(4)},
                               at.enTranspose});
}

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}

  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = 0;
};
template <typename T, typename U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& at) {
  opscope::cube::FillLocal(dst.At(), opscope::Scalar(at.initValue), at.repeatTimes, at.blockNum,
                           at.dstGap);
}
template <typename T, typename U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& at) {
  Fill(dst, at);
}

}  // namespace AscendC
