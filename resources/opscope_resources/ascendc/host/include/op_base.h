// The helpers that the operator repositories take from the opbase library.
#pragma once

#define ASCENDC_EXTERN_C

namespace Ops::Base {

// None of these fails on a divisor of 0.
template <typename T>
T FloorDiv(T x, T y) {
  return y ? x / y : x;
}
template <typename T>
T CeilDiv(T x, T y) {
  return y ? x / y + (x % y != 0 && (x > 0) == (y > 0)) : x;
}
template <typename T>
T FloorAlign(T x, T unit) {
  return FloorDiv(x, unit) * unit;
}
template <typename T>
T CeilAlign(T x, T unit) {
  T aligned;
  const bool overflows = __builtin_mul_overflow(CeilDiv(x, unit), unit, &aligned);
  return overflows ? std::numeric_limits<T>::max() : aligned;
}
template <typename T>
bool IsFloatEqual(T a, T b) {
  return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

std::string ToString(ge::DataType dtype);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);

inline const char* GetOpInfo(const char* name) { return name; }
inline const char* GetOpInfo(const std::string& name) { return name.c_str(); }
inline const char* GetOpInfo(const gert::ComputeNodeInfo* node) { return node->GetNodeName(); }
inline const char* GetSafeStr(const char* text) { return text; }

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{-2}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {-2}; }
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);
const gert::Shape& EnsureNotScalar(const gert::Shape& shape);
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const int64_t axes = rank, at = axis;
  return at == 0 || (-axes <= at && at < axes);
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);
ge::graphStatus Reduced(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep,
                        gert::Shape& result);
template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                       gert::Shape* result) {
  return Reduced(*shape, {axes, axes + count}, true, *result);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                          gert::Shape* result) {
  return Reduced(*shape, {axes, axes + count}, false, *result);
}

// The values of an input of 32-bit or 64-bit integers; false if it has none.
bool IntegersOf(int64_t input, std::vector<int64_t>& values);
template <typename Context, typename T>
bool GetConstInt(const Context*, int64_t input, T& value) {
  std::vector<int64_t> values;
  if (!IntegersOf(input, values) || values.empty()) return false;
  value = static_cast<T>(values[0]);
  return true;
}
template <typename Context>
bool GetConstIntToShape(const Context*, int64_t input, gert::Shape& shape) {
  std::vector<int64_t> values;
  if (!IntegersOf(input, values)) return false;
  shape.SetScalar();
  for (int64_t value : values) shape.AppendDim(value);
  return true;
}

#define OPSCOPE_CHIP_FACT(Name, ...) \
  template <typename Context>        \
  uint32_t Name(const Context*) {    \
    return __VA_ARGS__;              \
  }
OPSCOPE_CHIP_FACT(GetAivCoreNum, opscope::node.chip.vector_cores)
OPSCOPE_CHIP_FACT(GetAicCoreNum, opscope::node.chip.cube_cores)
OPSCOPE_CHIP_FACT(GetUbSize,
                  opscope::node.chip.sizes[int(fe::LocalMemType::UB)] - opscope::node.chip.reserved)
OPSCOPE_CHIP_FACT(GetWorkspaceSize, opscope::node.chip.system_workspace)
OPSCOPE_CHIP_FACT(GetUbBlockSize, 32)
OPSCOPE_CHIP_FACT(GetVRegSize, 256)
OPSCOPE_CHIP_FACT(GetCacheLineSize, 256)
OPSCOPE_CHIP_FACT(IsRegbaseSocVersion, false)
#undef OPSCOPE_CHIP_FACT

struct AiCoreParams {
  uint64_t ubSize, numBlocks, aicNum, l1Size, l0aSize, l0bSize, l0cSize;
};

struct CompileInfoCommon {
  uint32_t aivNum, aicNum;
  uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
  int64_t coreNum;
  int32_t socVersion;
};

// One of several ways to tile. A way that does not fit gives GRAPH_PARAM_INVALID.
class TilingBaseClass {
 public:
  explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
  virtual ~TilingBaseClass() = default;
  virtual void Reset(gert::TilingContext* context) { context_ = context; }
  ge::graphStatus DoTiling();

 protected:
  virtual ge::graphStatus GetShapeAttrsInfo() = 0;
  virtual ge::graphStatus GetPlatformInfo() = 0;
  virtual bool IsCapable() = 0;
  virtual ge::graphStatus DoOpTiling() = 0;
  virtual ge::graphStatus DoLibApiTiling() = 0;
  virtual ge::graphStatus GetWorkspaceSize() = 0;
  virtual ge::graphStatus PostTiling() = 0;
  virtual uint64_t GetTilingKey() const = 0;
  virtual void DumpTilingInfo() {}

  gert::TilingContext* context_;
  std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
  uint32_t numBlocks_ = 0, blockDim_ = 0;
  uint64_t workspaceSize_ = 0, tilingKey_ = 0;
  AiCoreParams aicoreParams_{};
};

}  // namespace Ops::Base
