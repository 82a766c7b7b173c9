// The functions that an operator registers.
#pragma once

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert

namespace opscope {

template <typename Context>
using HostFunction = ge::graphStatus (*)(Context*);

struct Functions {
  HostFunction<gert::InferShapeContext> infer_shape = nullptr;
  HostFunction<gert::InferDataTypeContext> infer_dtype = nullptr;
  HostFunction<gert::TilingParseContext> parse = nullptr;
  HostFunction<gert::TilingContext> tiling = nullptr;
  void* (*new_compile_info)() = nullptr;
  std::set<int64_t> reads_values;  // the input ports whose data these need
};

Functions& FunctionsOf(const std::string& op);

class Registration {
 public:
  explicit Registration(const char* op) : own_(&FunctionsOf(op)) {}

  Registration& InferShape(HostFunction<gert::InferShapeContext> function) {
    own_->infer_shape = function;
    return *this;
  }
  Registration& InferDataType(HostFunction<gert::InferDataTypeContext> function) {
    own_->infer_dtype = function;
    return *this;
  }
  Registration& Tiling(HostFunction<gert::TilingContext> function, size_t = 0) {
    own_->tiling = function;
    return *this;
  }
  template <typename CompileInfo>
  Registration& TilingParse(HostFunction<gert::TilingParseContext> function) {
    own_->parse = function;
    own_->new_compile_info = []() -> void* { return new CompileInfo(); };
    return *this;
  }
  Registration& InputsDataDependency(std::initializer_list<int32_t> ports);
  Registration& TilingInputsDataDependency(std::initializer_list<int32_t> ports,
                                           std::initializer_list<gert::TilingPlacement> = {}) {
    return InputsDataDependency(ports);
  }

  // These matter only in a graph.
  Registration& InferShapeRange(HostFunction<gert::InferShapeRangeContext>) { return *this; }
  Registration& InferOutDataTypeSameWithFirstInput() { return *this; }
  Registration& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
  Registration& HostInputs(std::initializer_list<int32_t>) { return *this; }
  template <typename Function>
  Registration& GenSimplifiedKey(Function) {
    return *this;
  }
  template <typename... Value>
  Registration& PrivateAttr(const char*, Value...) {
    return *this;
  }

 private:
  Functions* own_;
};

}  // namespace opscope

#define IMPL_OP(Op) static ::opscope::Registration OPSCOPE_UNIQUE = ::opscope::Registration(#Op)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
