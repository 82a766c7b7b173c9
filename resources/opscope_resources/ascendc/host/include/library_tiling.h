// The tiling functions of library calls. Our calls are single steps that need no scratch memory,
// so the sizes here are not CANN's; a tiling that uses one is marked as such.
#pragma once

namespace optiling {
#include "generated/host_structs.h"
}  // namespace optiling

namespace AscendC::tiling {
#include "generated/kernel_structs.h"
}  // namespace AscendC::tiling
using AscendC::tiling::SoftMaxTiling, AscendC::tiling::TCubeTiling;

namespace opscope {

// Notes that `function` gave a figure of ours.
uint32_t OwnScratchSize(const char* function);

}  // namespace opscope

namespace AscendC {

using TensorShape = ge::Shape;
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
enum class ReducePattern { AR, RA, R };

// The last two arguments of each receive the most and the least.
#define OPSCOPE_SCRATCH_RANGE(Call)                                                            \
  template <typename... Arguments>                                                             \
  bool Get##Call##MaxMinTmpSize(Arguments&&... arguments) {                                    \
    constexpr size_t kCount = sizeof...(Arguments);                                            \
    std::tuple<Arguments&...> all(arguments...);                                               \
    std::get<kCount - 2>(all) = std::get<kCount - 1>(all) = opscope::OwnScratchSize(__func__); \
    return true;                                                                               \
  }
#define OPSCOPE_SCRATCH_SIZE(Name)            \
  template <typename... Arguments>            \
  uint32_t Name(const Arguments&...) {        \
    return opscope::OwnScratchSize(__func__); \
  }

OPSCOPE_SCRATCH_RANGE(Acos)
OPSCOPE_SCRATCH_RANGE(Acosh)
OPSCOPE_SCRATCH_RANGE(AscendAntiQuant)
OPSCOPE_SCRATCH_RANGE(AscendDequant)
OPSCOPE_SCRATCH_RANGE(AscendQuant)
OPSCOPE_SCRATCH_RANGE(Asin)
OPSCOPE_SCRATCH_RANGE(Asinh)
OPSCOPE_SCRATCH_RANGE(Atan)
OPSCOPE_SCRATCH_RANGE(Atanh)
OPSCOPE_SCRATCH_RANGE(BroadCast)
OPSCOPE_SCRATCH_RANGE(Ceil)
OPSCOPE_SCRATCH_RANGE(Clamp)
OPSCOPE_SCRATCH_RANGE(Cos)
OPSCOPE_SCRATCH_RANGE(Cosh)
OPSCOPE_SCRATCH_RANGE(CumSum)
OPSCOPE_SCRATCH_RANGE(Erf)
OPSCOPE_SCRATCH_RANGE(Erfc)
OPSCOPE_SCRATCH_RANGE(Exp)
OPSCOPE_SCRATCH_RANGE(Floor)
OPSCOPE_SCRATCH_RANGE(Fmod)
OPSCOPE_SCRATCH_RANGE(Gelu)
OPSCOPE_SCRATCH_RANGE(Log)
OPSCOPE_SCRATCH_RANGE(Log10)
OPSCOPE_SCRATCH_RANGE(Log2)
OPSCOPE_SCRATCH_RANGE(Normalize)
OPSCOPE_SCRATCH_RANGE(Power)
OPSCOPE_SCRATCH_RANGE(ReduceMax)
OPSCOPE_SCRATCH_RANGE(ReduceMean)
OPSCOPE_SCRATCH_RANGE(ReduceMin)
OPSCOPE_SCRATCH_RANGE(ReduceSum)
OPSCOPE_SCRATCH_RANGE(Round)
OPSCOPE_SCRATCH_RANGE(Select)
OPSCOPE_SCRATCH_RANGE(SelectWithBytesMask)
OPSCOPE_SCRATCH_RANGE(Sigmoid)
OPSCOPE_SCRATCH_RANGE(Sign)
OPSCOPE_SCRATCH_RANGE(Sin)
OPSCOPE_SCRATCH_RANGE(Sinh)
OPSCOPE_SCRATCH_RANGE(Sum)
OPSCOPE_SCRATCH_RANGE(SwiGLU)
OPSCOPE_SCRATCH_RANGE(Tan)
OPSCOPE_SCRATCH_RANGE(Tanh)
OPSCOPE_SCRATCH_RANGE(Trunc)
OPSCOPE_SCRATCH_RANGE(WelfordFinalize)
OPSCOPE_SCRATCH_RANGE(WelfordUpdate)
OPSCOPE_SCRATCH_RANGE(Xor)
OPSCOPE_SCRATCH_SIZE(GetConcatTmpSize)
OPSCOPE_SCRATCH_SIZE(GetDropOutMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetDropOutMinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSelectWithBytesMaskMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSelectWithBytesMaskMinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxFlashMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxFlashMinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSortTmpSize)
OPSCOPE_SCRATCH_SIZE(GetGeluMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetGeluMinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxMinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxFlashV2MaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxFlashV2MinTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxGradMaxTmpSize)
OPSCOPE_SCRATCH_SIZE(GetSoftMaxGradMinTmpSize)

// Our softmax reads only the shape from its tiling.
inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t, uint32_t,
                              AscendC::tiling::SoftMaxTiling& tiling) {
  opscope::OwnScratchSize(__func__);
  tiling = {};
  tiling.srcSize = shape.GetShapeSize();
  tiling.srcK = shape.GetDim(shape.GetDimNum() - 1);
  tiling.srcM = tiling.srcK ? tiling.srcSize / tiling.srcK : 0;
}

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t room,
                              optiling::SoftMaxTiling& tiling) {
  AscendC::tiling::SoftMaxTiling plain;
  SoftMaxTilingFunc(shape, size, room, plain);
  tiling.set_srcM(plain.srcM);
  tiling.set_srcK(plain.srcK);
  tiling.set_srcSize(plain.srcSize);
}

template <typename Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t room, Tiling& tiling,
                           bool = false) {
  SoftMaxTilingFunc(shape, size, room, tiling);
}

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t size, uint32_t, uint32_t room,
                              Tiling& tiling, bool, bool = false, bool = false) {
  SoftMaxTilingFunc(shape, size, room, tiling);
}

inline bool IsBasicBlockInSoftMax(const AscendC::tiling::SoftMaxTiling& tiling, uint32_t size = 2) {
  return tiling.srcM % 8 == 0 && tiling.srcK % 64 == 0 && tiling.srcK * size >= 256 &&
         tiling.srcK < 2048;
}
inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& tiling, uint32_t size = 2) {
  return IsBasicBlockInSoftMax({tiling.get_srcM(), tiling.get_srcK()}, size);
}

}  // namespace AscendC
