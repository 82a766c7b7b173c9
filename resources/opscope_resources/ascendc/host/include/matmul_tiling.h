// The Matmul object's tiling classes. They keep the documented constraints and what the caller
// fixes. The rest is our own choice, so a tiling that comes from here is marked as such.
#pragma once

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

// Operators cast the graph's dtypes to these.
enum class DataType : int32_t {
  OPSCOPE_DATA_TYPES(OPSCOPE_ENUMERATOR, ) DT_MAX,
  DT_BFLOAT16 = DT_BF16
};
enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX,
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};
struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};
struct MatmulConfigParams {
  MatmulConfigParams(int32_t kind = 1, bool caches = false,
                     ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool by_vector = false)
      : mmConfigType(kind),
        enableL1CacheUB(caches),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(by_vector) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() = default;
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
  explicit MatmulApiTilingBase(const PlatformInfo&) {}
  virtual ~MatmulApiTilingBase() = default;

  // An operand that is in a core already cannot be shared out.
  int32_t SetAType(TPosition at, CubeFormat, DataType type, bool = false) {
    if (at != TPosition::GM) smallest_single_.m = INT32_MAX;
    return a_ = type, 0;
  }
  int32_t SetBType(TPosition at, CubeFormat, DataType type, bool = false) {
    if (at != TPosition::GM) smallest_single_.n = INT32_MAX;
    return b_ = type, 0;
  }
  int32_t SetCType(TPosition at, CubeFormat, DataType type) { return c_ = type, c_at_ = at, 0; }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return shape_ = {m, n, k}, 0; }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb);
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBatchInfoForNormal(int32_t a, int32_t b, int32_t m, int32_t n, int32_t k);
  int32_t SetBatchNum(int32_t count) { return made_.BatchNum = count, 0; }
  int32_t EnableBias(bool has_bias = false) { return made_.isBias = has_bias, 0; }
  int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1);
  int32_t SetSplitRange(int32_t m = -1, int32_t n = -1, int32_t k = -1, int32_t = -1, int32_t = -1,
                        int32_t = -1) {
    return largest_base_ = {m, n, k}, 0;
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t = -1) {
    return l1_ = l1, l0c_ = l0c, ub_ = ub, 0;
  }
  int32_t SetTraverse(MatrixTraverse order) {
    return made_.iterateOrder = order == MatrixTraverse::FIRSTN, 0;
  }
  void SetMatmulConfigParams(const MatmulConfigParams& config) {
    if (config.traverse != MatrixTraverse::NOSET) SetTraverse(config.traverse);
  }
  void SetMatmulConfigParams(int32_t kind = 1, bool caches = false, ScheduleType schedule = {},
                             MatrixTraverse order = {}, bool by_vector = false) {
    SetMatmulConfigParams({kind, caches, schedule, order, by_vector});
  }
  // These bear only on the speed of CANN's choice.
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetSparse(bool = false) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  bool EnableL1BankConflictOptimise() { return false; }

  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling);
  int64_t GetTiling(optiling::TCubeTiling& tiling);
  int32_t GetBaseM() const { return made_.baseM; }
  int32_t GetBaseN() const { return made_.baseN; }
  int32_t GetBaseK() const { return made_.baseK; }

 protected:
  // A size that is not positive is left open.
  struct Sizes {
    int32_t m = -1, n = -1, k = -1;
  };

  Sizes SplitAmongCores(const Sizes& shape);
  bool ChooseBase(const Sizes& single);

  AscendC::tiling::TCubeTiling made_;
  DataType a_ = DataType::DT_FLOAT16, b_ = DataType::DT_FLOAT16, c_ = DataType::DT_FLOAT;
  TPosition c_at_ = TPosition::GM;
  Sizes shape_, base_, largest_base_, single_, largest_single_, smallest_single_, unit_, cores_;
  int32_t l1_ = -1, l0c_ = -1, ub_ = -1, dim_ = 1;
  bool splits_k_ = false;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) { return dim_ = cores, 0; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return single_ = {m, n, k}, 0;
  }
  int32_t SetSingleRange(int32_t m = -1, int32_t n = -1, int32_t k = -1, int32_t least_m = -1,
                         int32_t least_n = -1, int32_t least_k = -1) {
    return largest_single_ = {m, n, k}, smallest_single_ = {least_m, least_n, least_k}, 0;
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return unit_ = {m, n, k}, 0; }
  void EnableMultiCoreSplitK(bool splits) { splits_k_ = splits; }
  void SetSplitK(bool splits) { splits_k_ = splits; }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return m = made_.singleCoreM, n = made_.singleCoreN, k = made_.singleCoreK, 0;
  }
  int32_t GetCoreNum(int32_t& all, int32_t& m, int32_t& n) const {
    return all = made_.usedCoreNum, m = cores_.m, n = cores_.n, 0;
  }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t GetCoreNum(int32_t& all, int32_t& m, int32_t& n, int32_t& batch_m,
                     int32_t& batch_n) const {
    return all = m = n = batch_m = batch_n = 1, 0;
  }
};

}  // namespace matmul_tiling

// The object here takes no UB of its own.
#define OPSCOPE_MATMUL_SCRATCH(Name)                                  \
  template <typename Tiling>                                          \
  int32_t Name(Tiling&, matmul_tiling::SysTilingTempBufSize& sizes) { \
    return opscope::OwnScratchSize(__func__), sizes = {}, 0;          \
  }
OPSCOPE_MATMUL_SCRATCH(MatmulGetTmpBufSize)
OPSCOPE_MATMUL_SCRATCH(MatmulGetTmpBufSizeV2)
OPSCOPE_MATMUL_SCRATCH(MultiCoreMatmulGetTmpBufSize)
OPSCOPE_MATMUL_SCRATCH(MultiCoreMatmulGetTmpBufSizeV2)
OPSCOPE_MATMUL_SCRATCH(BatchMatmulGetTmpBufSize)
OPSCOPE_MATMUL_SCRATCH(BatchMatmulGetTmpBufSizeV2)
