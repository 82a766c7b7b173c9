// CANN's closed libraries of tuned tilings. Its bank is empty here, and its block tiler is ours.
#pragma once

// No package of CANN is installed, so none has a version.
constexpr int32_t ACL_SUCCESS = 0;
inline int32_t aclsysGetVersionNum(char*, int32_t*) { return !ACL_SUCCESS; }

namespace tuningtiling {

struct TuningTilingDef {
  virtual ~TuningTilingDef() = default;
};
using TuningTilingDefPtr = std::shared_ptr<TuningTilingDef>;

}  // namespace tuningtiling

#define BEGIN_TUNING_TILING_DEF(Name) struct Name : ::tuningtiling::TuningTilingDef {
#define TUNING_TILING_DATA_FIELD_DEF(Type, name) \
  Type name {}
#define END_TUNING_TILING_DEF \
  }                           \
  ;
#define DECLARE_SCHEMA(...)
#define DECLARE_STRUCT_RELATE_WITH_OP(...)
#define DECLARE_STRUCT_RELATE_WITH_OP_V2(...)
#define REGISTER_TUNING_TILING_CLASS(...)
#define REGISTER_OP_BANK_KEY_CONVERT_FUN(...)
#define REGISTER_OP_BANK_KEY_CONVERT_FUN_V2(...)
#define REGISTER_OP_BANK_KEY_PARSE_FUN(...)
#define REGISTER_OP_BANK_KEY_PARSE_FUN_V2(...)

namespace opscope {

// Each repository declares these structs itself. Their sizes count fractals.
template <typename Fixed, typename Call, typename Tiling>
bool TileInFractals(const std::string&, const Fixed&, Call& call, Tiling& tiling,
                    gert::TilingContext*) {
  using namespace matmul_tiling;
  const int32_t depth = 32 * 8 / ge::GetSizeInBytes(8, static_cast<ge::DataType>(call.dtype_a));
  const int32_t cores = node.chip.cube_cores;
  tiling.batch_dim = std::clamp<int64_t>(call.batch, 1, cores);
  MultiCoreMatmulTiling tiler;
  tiler.SetDim(cores / tiling.batch_dim);
  tiler.SetAType({}, {}, static_cast<DataType>(call.dtype_a));
  tiler.SetBType({}, {}, static_cast<DataType>(call.dtype_b));
  tiler.SetShape(16 * call.m, 16 * call.n, depth * call.k);
  AscendC::tiling::TCubeTiling made;
  if (tiler.GetTiling(made)) return false;
  int32_t used, down, across;
  tiler.GetCoreNum(used, down, across);
  tiling.tiling_id = 0, tiling.m_dim = down, tiling.n_dim = across;
  tiling.m_l0 = made.baseM / 16, tiling.n_l0 = made.baseN / 16;
  tiling.kal1_16 = tiling.kbl1_16 = tiling.k_l0 = made.baseK / depth;
  tiling.db_al1 = tiling.db_bl1 = made.depthA1;
  tiling.m_single_core = (made.singleCoreM + made.baseM - 1) / made.baseM;
  tiling.n_single_core = (made.singleCoreN + made.baseN - 1) / made.baseN;
  return true;
}

// A function of that library is known by its parameters. One that we lack is null.
template <typename Function>
constexpr Function LegacyFunction(Function) {
  return nullptr;
}
template <typename Context>
constexpr auto LegacyFunction(bool (*)(Context*)) {
  return +[](Context*) { return true; };  // it prepares the tiler
}
template <typename Fixed, typename Call, typename Tiling>
constexpr auto LegacyFunction(bool (*)(const std::string&, const Fixed&, Call&, Tiling&,
                                       gert::TilingContext*)) {
  return &TileInFractals<Fixed, Call, Tiling>;
}

}  // namespace opscope

// As when the repository is built on its own, and so loads that library.
#define NN_ENABLE_DLOPEN_LEGACY

namespace Ops::NN {

struct LegacyCommonMgr {
  static LegacyCommonMgr GetInstance() { return {}; }
  template <typename Function>
  Function GetFunc(const char*) const {
    return opscope::LegacyFunction(Function{});
  }
};

}  // namespace Ops::NN
