// Mmad, and the ways out of L0C.
#pragma once

enum QuantMode_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8
};

namespace AscendC {

using ::QuantMode_t;

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias,
             bool clears)
      : m(rows),
        n(columns),
        k(depth),
        unitFlag(unit_flag),
        cmatrixSource(from_bias),
        cmatrixInitVal(clears) {}
  MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool adds, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(adds) {}

  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;

  opscope::cube::Product Of(bool takes_bias) const {
    return {m, n, k, cmatrixInitVal && !isBias, takes_bias, kDirectionAlign, unitFlag};
  }
};

template <typename T, typename A, typename B>
void Mmad(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const MmadParams& how) {
  opscope::cube::Mmad(c.At(), a.At(), b.At(), {}, how.Of(how.cmatrixSource));
}
template <typename T, typename A, typename B, typename Bias>
void Mmad(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
          const LocalTensor<Bias>& bias, const MmadParams& how) {
  opscope::cube::Mmad(c.At(), a.At(), b.At(), bias.At(), how.Of(true));
}

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };
template <typename Mode>
void SetHF32Mode(Mode mode) {
  opscope::CubeRegisters().is_hf32 = static_cast<bool>(mode);
}
template <typename Mode>
void SetHF32TransMode(Mode mode) {
  opscope::CubeRegisters().hf32_ties_inward = static_cast<bool>(mode);
}
// The order in which fractals are computed changes no value.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t source_stride, uint32_t target_stride,
                    bool relu, QuantMode_t mode = NoQuant, uint64_t factor = 0, uint16_t count = 1,
                    uint16_t source_matrix_stride = 0, uint16_t target_matrix_stride = 0,
                    uint8_t unit_flag = 0)
      : nSize(n),
        mSize(m),
        srcStride(source_stride),
        dstStride(target_stride),
        quantPre(mode),
        deqScalar(factor),
        ndNum(count),
        srcNdStride(source_matrix_stride),
        dstNdStride(target_matrix_stride),
        reluEn(relu),
        unitFlag(unit_flag) {}

  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};

}  // namespace AscendC

namespace opscope::cube {

template <typename = void>
void DrainAs(const char* name, Tensor dst, Tensor src, Tensor factors, bool is_plain,
             const AscendC::FixpipeParamsV220& at) {
  const QuantMode_t mode = at.quantPre;
  const Type type = mode == NoQuant    ? src.type
                    : mode == F322BF16 ? Type::kBF16
                    : mode <= VDEQF16  ? Type::kF16
                                       : Type::kI8;
  const Scaling scaling = mode < DEQF16 ? Scaling::kNone
                          : mode % 2    ? Scaling::kScalar
                                        : Scaling::kVector;
  Fixpipe(name, dst, src,
          {at.mSize,
           at.nSize,
           at.srcStride,
           at.dstStride,
           is_plain ? at.ndNum : 1,
           at.srcNdStride,
           at.dstNdStride,
           is_plain,
           at.isChannelSplit,
           at.unitFlag,
           type,
           {scaling, at.deqScalar, factors, at.reluEn}});
}

}  // namespace opscope::cube

namespace AscendC {

template <typename T, typename U, const FixpipeConfig& kHow = CFG_ROW_MAJOR,
          template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& at) {
  opscope::cube::DrainAs("Fixpipe", dst.At(), src.At(), {}, kHow.format != CO2Layout::NZ, at);
}
template <typename T, typename U, const FixpipeConfig& kHow = CFG_ROW_MAJOR,
          template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& factors,
             const FixpipeParamsV220& at) {
  opscope::cube::DrainAs("Fixpipe", dst.At(), src.At(), factors.At(), kHow.format != CO2Layout::NZ,
                         at);
}

// The older form counts columns of fractals, their lengths in blocks, and gaps.
struct Nz2NdParams {
  bool nz2ndEn = false;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};
struct QuantParams {
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
};
template <typename T = int32_t>
struct FixpipeParams {
  uint16_t cburstNum = 0, burstLen = 1, srcStride = 0;
  uint32_t dstStride = 0;
  QuantParams quantParams{};
  bool reluEn = false;
  Nz2NdParams nz2ndParams{};
  uint8_t unitFlag = 0;
};
template <typename T, typename U, template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParams<U>& old) {
  const Nz2NdParams& plain = old.nz2ndParams;
  const uint16_t m = old.burstLen / 2;
  const FixpipeParamsV220 at(plain.nz2ndEn ? plain.originalNSize : 16 * old.cburstNum, m,
                             AlignUp(m, 16) + 16 * old.srcStride,
                             old.dstStride + (plain.nz2ndEn ? 0 : m * sizeof(T) / 2), old.reluEn,
                             old.quantParams.quantPre, old.quantParams.deqScalar, plain.ndNum,
                             plain.srcNdStride, plain.dstNdStride, old.unitFlag);
  opscope::cube::DrainAs("Fixpipe", dst.At(), src.At(), scales.At(), plain.nz2ndEn, at);
}
template <typename T, typename U, template <typename> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& old) {
  Fixpipe(dst, src, LocalTensor<uint64_t>(), old);
}

// As a copy, it takes the rest of its settings from registers.
struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t target_stride, uint16_t source_stride,
                        QuantMode_t mode, uint8_t relu, bool splits, bool is_plain)
      : nSize(n),
        mSize(m),
        dstStride(target_stride),
        srcStride(source_stride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(splits),
        nz2ndEn(is_plain) {}

  uint8_t sid = 0;
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  uint8_t unitFlag = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
};
template <typename T, typename U, template <typename> class Target>
void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& copy) {
  const opscope::Registers& set = opscope::CubeRegisters();
  if (copy.nz2ndEn && set.matrices < 0)
    opscope::Fail("DataCopy", "needs SetFixpipeNz2ndFlag first");
  FixpipeParamsV220 at(copy.nSize, copy.mSize, copy.srcStride, copy.dstStride, copy.reluPre,
                       copy.quantPre, set.factor, set.matrices, set.source_matrix_stride,
                       set.target_matrix_stride, copy.unitFlag);
  at.isChannelSplit = copy.channelSplit;
  opscope::cube::DrainAs("DataCopy", dst.At(), src.At(), set.factors, copy.nz2ndEn, at);
}

inline void SetFixpipeNz2ndFlag(uint16_t count, uint16_t source_stride, uint16_t target_stride) {
  opscope::Registers& set = opscope::CubeRegisters();
  set.matrices = count;
  set.source_matrix_stride = source_stride, set.target_matrix_stride = target_stride;
}
inline void SetFixpipePreQuantFlag(uint64_t factor) { opscope::CubeRegisters().factor = factor; }
template <typename T, bool = false>
void SetFixPipeConfig(const LocalTensor<T>& factors, bool = false) {
  opscope::CubeRegisters().factors = factors.At();
}
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& factors, bool = false) {
  SetFixPipeConfig(factors);
}

}  // namespace AscendC
