// The types and settings that a Matmul object is built from. Most settings only tune its speed.
#pragma once

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

// Kernels list these by position too.
struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
  uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false;
  bool doSpecialMDL = false, enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
  bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false;
  bool isPartialOutput = false, enableMixDualMaster = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false, isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 64 << 10;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;

  constexpr void Into(MatmulConfig& to) const {
    to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
    to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
  }
};
struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;

  constexpr void Into(MatmulConfig& to) const {
    to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
  }
};
struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;

  constexpr void Into(MatmulConfig& to) const {
    to.isNBatch = isNBatch, to.batchMode = batchMode;
    to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
  }
};
struct MatmulFuncParams {
  bool intrinsicsLimit, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false;
  bool enableL1BankConflictOptimise = false;

  constexpr void Into(MatmulConfig& to) const {
    to.intrinsicsCheck = intrinsicsLimit, to.enVecND2NZ = enVecND2NZ;
    to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
    to.scheduleType = scheduleType, to.isPartialOutput = isPartialOutput;
    to.isA2B2Shared = isA2B2Shared, to.isEnableChannelSplit = isEnableChannelSplit;
    to.enableKdimReorderLoad = enableKdimReorderLoad;
  }
};

constexpr MatmulConfig GetNormalConfig(bool long_rows = false, bool batches = false,
                                       bool by_vector = false,
                                       BatchMode mode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                                       bool unit_flag = true, bool is_dual = false,
                                       BatchOutMode out = BatchOutMode::SINGLE_BATCH) {
  return {.doNorm = true,
          .intrinsicsCheck = long_rows,
          .isNBatch = batches,
          .enVecND2NZ = by_vector,
          .enUnitFlag = unit_flag,
          .batchMode = mode,
          .iterateOrder = order,
          .scheduleType = schedule,
          .enableMixDualMaster = is_dual,
          .bmmOutMode = out};
}
constexpr MatmulConfig GetMDLConfig(bool long_rows = false, bool batches = false,
                                    uint32_t preload = 0, bool by_vector = false,
                                    bool per_tensor = false, bool has_offset = false,
                                    bool unit_flag = false, bool = true, bool = true, bool = false,
                                    bool is_dual = false, bool reorders = false) {
  return {.doMultiDataLoad = true,
          .intrinsicsCheck = long_rows,
          .isNBatch = batches,
          .enVecND2NZ = by_vector,
          .doMTE2Preload = preload,
          .enUnitFlag = unit_flag,
          .isPerTensor = per_tensor,
          .hasAntiQuantOffset = has_offset,
          .enableMixDualMaster = is_dual,
          .enableKdimReorderLoad = reorders};
}
template <typename... Settings>
constexpr MatmulConfig GetSpecialMDLConfig(Settings... settings) {
  MatmulConfig config = GetMDLConfig(settings...);
  config.doMultiDataLoad = false, config.doSpecialMDL = true;
  return config;
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool long_rows = false,
                                      bool batches = false,
                                      BatchMode mode = BatchMode::BATCH_LESS_THAN_L1) {
  return {.doBasicBlock = true,
          .basicM = m,
          .basicN = n,
          .basicK = k,
          .intrinsicsCheck = long_rows,
          .isNBatch = batches,
          .batchMode = mode};
}
constexpr MatmulConfig GetIBShareNormConfig(bool long_rows = false, bool batches = false,
                                            bool by_vector = false,
                                            BatchMode mode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool = false, bool unit_flag = true) {
  return {.intrinsicsCheck = long_rows,
          .isNBatch = batches,
          .enVecND2NZ = by_vector,
          .enUnitFlag = unit_flag,
          .doIBShareNorm = true,
          .batchMode = mode};
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                              CFG_IBSHARE_NORM = GetIBShareNormConfig(),
                              MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode kMode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
  const MatmulConfig kinds[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = kinds[static_cast<int>(kMode)];
  (parts.Into(config), ...);
  return config;
}

// A figure of -1 is left to the tiling that the object is given.
struct MatmulApiStaticTiling {
  int32_t usedCoreNum = -1, M = -1, N = -1, Ka = -1, Kb = -1;
  int32_t singleCoreM = -1, singleCoreN = -1, singleCoreK = -1, baseM = -1, baseN = -1, baseK = -1;
  int32_t depthA1 = -1, depthB1 = -1, stepM = -1, stepN = -1, isBias = -1, transLength = -1;
  int32_t iterateOrder = -1, shareMode = -1, shareL1Size = -1, shareL0CSize = -1, shareUbSize = -1;
  int32_t stepKa = -1, stepKb = -1, dbL0A = -1, dbL0B = -1, dbL0C = -1;
  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::CubeFormat, ::LayoutMode, ::BatchMode, ::BatchOutMode, ::IterateOrder, ::ScheduleType,
    ::IterateMode, ::MatmulConfigMode, ::MatmulConfig, ::MatmulApiStaticTiling;

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kTransposes = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false,
          TPosition kSource = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition, srcPos = kSource;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kTransposes, ibShare = kIsShared;
  static constexpr LayoutMode layout = kLayout;
};

template <typename T>
struct GetDstType {
  using Type = std::conditional_t<sizeof(T) == 1, int32_t, float>;
};
template <typename T>
using GetMmDstType = GetDstType<T>;

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
  const auto known = [](uint32_t size) { return size ? static_cast<int32_t>(size) : -1; };
  return {.singleCoreM = known(config.singleCoreM),
          .singleCoreN = known(config.singleCoreN),
          .singleCoreK = known(config.singleCoreK),
          .baseM = known(config.basicM),
          .baseN = known(config.basicN),
          .baseK = known(config.basicK),
          .depthA1 = 1,
          .depthB1 = 1,
          .stepM = 1,
          .stepN = 1,
          .isBias = config.enableSetBias,
          .stepKa = 1,
          .stepKb = 1,
          .dbL0A = 1,
          .dbL0B = 1,
          .dbL0C = 1,
          .cfg = config};
}

struct DataCopyOutParams {
  uint16_t cBurstNum, burstLen, srcStride;
  uint32_t dstStride;
  uint16_t oriNSize;
  bool enUnitFlag;
  uint64_t quantScalar, cbufWorkspaceAddr;
};

using MatmulCopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t,
                               uint64_t);
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t,
                              uint64_t);
template <MatmulCopyOut kOut = nullptr, MatmulCopyIn kA = nullptr, MatmulCopyIn kB = nullptr>
struct MatmulCallBackFunc {
  static constexpr MatmulCopyOut DataCopyOutPtr = kOut;
  static constexpr MatmulCopyIn CopyA1Ptr = kA, CopyB1Ptr = kB;
};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
}  // namespace Impl

namespace Impl::Detail {

#define OPSCOPE_POLICY(Name, kWhich)                                             \
  template <const auto&, typename...>                                            \
  struct Name {                                                                  \
    using Stock = Name;                                                          \
    static constexpr opscope::cube::Tiles kTiles = opscope::cube::Tiles::kWhich; \
  };
OPSCOPE_POLICY(MatmulPolicy, kAll)
OPSCOPE_POLICY(NBuffer33MatmulPolicy, kAll)
OPSCOPE_POLICY(TrianUpperMatmulPolicy, kUpper)
OPSCOPE_POLICY(TrianLowerMatmulPolicy, kLower)
#undef OPSCOPE_POLICY

}  // namespace Impl::Detail
}  // namespace AscendC
