// The OpDef builder. It keeps what a run needs, and accepts what only a build of CANN's does.
#pragma once

// A setting that does not bear on a run.
#define OPSCOPE_ACCEPTS(Builder, Name) \
  template <typename... Arguments>     \
  Builder& Name(const Arguments&...) { \
    return *this;                      \
  }

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class InitValueType { INIT_VALUE_UINT64_T };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  template <typename T>
  ScalarVar(ScalarType, T number) : value(static_cast<double>(number)) {}
  double value;
};

class OpParamDef {
 public:
  OpParamDef& ParamType(Option given) { return option = given, *this; }
  OpParamDef& DataType(const std::vector<ge::DataType>& given);
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& given) {
    return is_list = true, DataType(given);
  }
  OpParamDef& Format(const std::vector<ge::Format>& given);
  OpParamDef& FormatList(const std::vector<ge::Format>& given) { return Format(given); }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) {
    return reads_values = true, *this;
  }
  OpParamDef& OutputShapeDependOnCompute() { return sized_by_kernel = true, *this; }
  OpParamDef& InitValue(uint64_t value);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& InitValue(const std::vector<ScalarVar>& values);
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
  OPSCOPE_ACCEPTS(OpParamDef, AutoContiguous)
  OPSCOPE_ACCEPTS(OpParamDef, IgnoreContiguous)
  OPSCOPE_ACCEPTS(OpParamDef, Scalar)
  OPSCOPE_ACCEPTS(OpParamDef, ScalarList)
  OPSCOPE_ACCEPTS(OpParamDef, To)
  OPSCOPE_ACCEPTS(OpParamDef, Version)
  OPSCOPE_ACCEPTS(OpParamDef, Comment)

  std::string name, follows_dtype, follows_shape;
  Option option = REQUIRED;
  std::vector<ge::DataType> dtypes;
  std::vector<ge::Format> formats;
  std::vector<double> initial;
  bool is_list = false, reads_values = false, sized_by_kernel = false;
};

class OpAttrDef {
 public:
  OpAttrDef& AttrType(Option given) { return option = given, *this; }

#define OPSCOPE_ATTRIBUTE(Name, kind, ...)         \
  OpAttrDef& Name() { return type = kind, *this; } \
  OpAttrDef& Name(__VA_ARGS__ const& value) { return Default(value), Name(); }
  OPSCOPE_ATTRIBUTE(Bool, "bool", bool)
  OPSCOPE_ATTRIBUTE(Int, "int", int64_t)
  OPSCOPE_ATTRIBUTE(Float, "float", float)
  OPSCOPE_ATTRIBUTE(String, "str", const char*)
  OPSCOPE_ATTRIBUTE(ListBool, "listBool", std::vector<bool>)
  OPSCOPE_ATTRIBUTE(ListInt, "listInt", std::vector<int64_t>)
  OPSCOPE_ATTRIBUTE(ListFloat, "listFloat", std::vector<float>)
  OPSCOPE_ATTRIBUTE(ListListInt, "listListInt", std::vector<std::vector<int64_t>>)
#undef OPSCOPE_ATTRIBUTE
  OPSCOPE_ACCEPTS(OpAttrDef, Version)
  OPSCOPE_ACCEPTS(OpAttrDef, Comment)

  std::string name, type, default_json = "null";
  Option option = REQUIRED;

 private:
  template <typename T>
  void Default(const T& value);
};

class OpPorts {
 public:
  OpPorts();
  OpPorts(const OpPorts&);
  OpPorts& operator=(const OpPorts&);
  ~OpPorts();
  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);

  std::list<OpParamDef> inputs, outputs;
};

class OpAICoreConfig : public OpPorts {
 public:
  OpAICoreConfig(const char* = nullptr) {}
  OPSCOPE_ACCEPTS(OpAICoreConfig, DynamicCompileStaticFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, DynamicFormatFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, DynamicRankSupportFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, DynamicShapeSupportFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, NeedCheckSupportFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, PrecisionReduceFlag)
  OPSCOPE_ACCEPTS(OpAICoreConfig, ExtendCfgInfo)
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(const char* op);
  ~OpAICoreDef();
  OpAICoreDef& SetTiling(opscope::HostFunction<gert::TilingContext> function) {
    return opscope::FunctionsOf(op_).tiling = function, *this;
  }
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {});
  OPSCOPE_ACCEPTS(OpAICoreDef, SetCheckSupport)
  OPSCOPE_ACCEPTS(OpAICoreDef, SetOpSelectFormat)
  OPSCOPE_ACCEPTS(OpAICoreDef, LaunchWithZeroEleOutputTensors)

  std::map<std::string, OpAICoreConfig> configs;

 private:
  std::string op_;
};

class OpDef : public OpPorts {
 public:
  explicit OpDef(const char* name);
  virtual ~OpDef();

  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return core; }
  OpDef& SetInferShape(opscope::HostFunction<gert::InferShapeContext> function) {
    return opscope::FunctionsOf(type).infer_shape = function, *this;
  }
  OpDef& SetInferDataType(opscope::HostFunction<gert::InferDataTypeContext> function) {
    return opscope::FunctionsOf(type).infer_dtype = function, *this;
  }
  OPSCOPE_ACCEPTS(OpDef, SetInferShapeRange)
  OPSCOPE_ACCEPTS(OpDef, FormatMatchMode)
  OPSCOPE_ACCEPTS(OpDef, EnableFallBack)
  OPSCOPE_ACCEPTS(OpDef, Comment)

  std::string type;
  std::list<OpAttrDef> attributes;
  OpAICoreDef core;
};

}  // namespace ops

namespace opscope {

// An OpDef is built late, since it may use the constants of any file.
bool AddOpDef(const char* op, ops::OpDef* (*make)());

}  // namespace opscope

#define OP_ADD(Op, ...)              \
  static const bool OPSCOPE_UNIQUE = \
      ::opscope::AddOpDef(#Op, []() -> ::ops::OpDef* { return new Op(#Op); })
