// What tiling and inference functions are handed. Every context is a view of one `Node`.
//
// A plain index counts the tensors that are present. An "IR" index, which the optional, required
// and dynamic getters take, counts the ports of the OpDef.
#pragma once

namespace gert {

class AnchorInstanceInfo {
 public:
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }

  size_t start = 0, count = 0;
};

class TilingData {
 public:
  void* GetData() { return bytes.data(); }
  const void* GetData() const { return bytes.data(); }
  size_t GetCapacity() const { return bytes.size(); }
  size_t GetDataSize() const { return size; }
  void SetDataSize(size_t used) { size = used; }
  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (size + count * sizeof(T) > bytes.size()) return ge::GRAPH_FAILED;
    std::memcpy(bytes.data() + size, values, count * sizeof(T));
    size += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 20);
  size_t size = 0;
};

}  // namespace gert

namespace opscope {

struct Side {
  gert::Tensor* At(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
  gert::Tensor* Of(size_t port, size_t instance = 0) {
    const bool exists = port < ports.size() && instance < ports[port].count;
    return exists ? At(ports[port].start + instance) : nullptr;
  }
  const gert::AnchorInstanceInfo* Port(size_t port) const {
    return port < ports.size() ? &ports[port] : nullptr;
  }

  std::vector<gert::Tensor> tensors;
  std::vector<gert::AnchorInstanceInfo> ports;
};

struct Node {
  std::string type;
  Side inputs, outputs;
  gert::RuntimeAttrs attributes;
  fe::PlatFormInfos chip;
  int32_t deterministic = 0;
  void* compile_info = nullptr;
  std::set<size_t> shaped;  // the outputs that shape inference has asked for
  // What tiling decides.
  gert::TilingData tiling;
  std::string tiling_struct;  // where the compiler has named it
  uint64_t key = 0;
  uint32_t blocks = 0, schedule_mode = 0, local_memory = 0;
  bool needs_atomic = false;
  size_t workspaces[16] = {}, workspace_count = 0;
};

extern Node node;

inline const gert::StorageShape* ShapesOf(gert::Tensor* t) { return t ? &t->shape : nullptr; }
inline gert::Shape* ShapeOf(gert::Tensor* t) {
  return t ? &t->shape.MutableOriginShape() : nullptr;
}
inline ge::DataType TypeOf(gert::Tensor* t) { return t ? t->dtype : ge::DT_UNDEFINED; }

}  // namespace opscope

// The four ways to name an input, for one thing that is asked of it.
#define OPSCOPE_INPUT_GETTERS(Result, What, of)                                               \
  Result GetInput##What(size_t index) const { return of(opscope::node.inputs.At(index)); }    \
  Result GetDynamicInput##What(size_t port, size_t instance) const {                          \
    return of(opscope::node.inputs.Of(port, instance));                                       \
  }                                                                                           \
  Result GetOptionalInput##What(size_t port) const { return GetDynamicInput##What(port, 0); } \
  Result GetRequiredInput##What(size_t port) const { return GetDynamicInput##What(port, 0); }

namespace gert {

class ComputeNodeInfo {
 public:
  const char* GetNodeName() const { return opscope::node.type.c_str(); }
  const char* GetNodeType() const { return opscope::node.type.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &opscope::node.attributes; }
  size_t GetInputsNum() const { return opscope::node.inputs.tensors.size(); }
  size_t GetOutputsNum() const { return opscope::node.outputs.tensors.size(); }
  size_t GetIrInputsNum() const { return opscope::node.inputs.ports.size(); }
  size_t GetIrOutputsNum() const { return opscope::node.outputs.ports.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const {
    return opscope::node.inputs.Port(port);
  }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const {
    return opscope::node.outputs.Port(port);
  }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const {
    return opscope::node.inputs.At(index);
  }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const {
    return opscope::node.outputs.At(index);
  }
};

class ExtendedKernelContext : public ComputeNodeInfo {
 public:
  const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const {
    return GetInputInstanceInfo(port);
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const {
    return GetOutputInstanceInfo(port);
  }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return GetOutputTdInfo(index); }
  OPSCOPE_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  OPSCOPE_INPUT_GETTERS(const Shape*, Shape, opscope::ShapeOf)
  OPSCOPE_INPUT_GETTERS(const Tensor*, Tensor, )
  Shape* GetOutputShape(size_t index) const {
    opscope::node.shaped.insert(index);
    return opscope::ShapeOf(opscope::node.outputs.At(index));
  }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  OPSCOPE_INPUT_GETTERS(ge::DataType, DataType, opscope::TypeOf)
  ge::DataType GetOutputDataType(size_t index) const {
    return opscope::TypeOf(opscope::node.outputs.At(index));
  }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
    Tensor* output = opscope::node.outputs.At(index);
    if (output) output->dtype = dtype;
    return output ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
};

// Only graphs with unknown shapes infer ranges, so these are declared and never called.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t index) const;
  const Range<Shape>* GetOptionalInputShapeRange(size_t port) const;
  const Range<Shape>* GetDynamicInputShapeRange(size_t port, size_t instance) const;
  const Range<Tensor>* GetInputTensorRange(size_t index) const;
  Range<Shape>* GetOutputShapeRange(size_t index);
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  fe::PlatFormInfos* GetPlatformInfo() const { return &opscope::node.chip; }
  const char* GetCompiledJson() const { return "{}"; }
  template <typename T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(opscope::node.compile_info);
  }
};

class TilingContext : public ExtendedKernelContext {
 public:
  OPSCOPE_INPUT_GETTERS(const StorageShape*, Shape, opscope::ShapesOf)
  OPSCOPE_INPUT_GETTERS(const Tensor*, Tensor, )
  const StorageShape* GetOutputShape(size_t index) const {
    return opscope::ShapesOf(opscope::node.outputs.At(index));
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return &opscope::node.chip; }
  int32_t GetDeterministic() const { return opscope::node.deterministic; }
  int32_t GetDeterministicLevel() const { return GetDeterministic(); }
  const void* GetCompileInfo() const { return opscope::node.compile_info; }
  template <typename T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(GetCompileInfo());
  }

  TilingData* GetRawTilingData() const { return &opscope::node.tiling; }
  template <typename T>
  T* GetTilingData() const {
    opscope::node.tiling_struct = __PRETTY_FUNCTION__;
    opscope::node.tiling.size = sizeof(T);
    return static_cast<T*>(opscope::node.tiling.GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) const {
    opscope::node.workspace_count = count;
    return count <= std::size(opscope::node.workspaces) ? opscope::node.workspaces : nullptr;
  }
  size_t GetWorkspaceNum() const { return opscope::node.workspace_count; }

#define OPSCOPE_SETTING(Type, Name, field)               \
  Type Get##Name() const { return opscope::node.field; } \
  ge::graphStatus Set##Name(Type value) const {          \
    opscope::node.field = value;                         \
    return ge::GRAPH_SUCCESS;                            \
  }
  OPSCOPE_SETTING(uint64_t, TilingKey, key)
  OPSCOPE_SETTING(uint32_t, BlockDim, blocks)
  OPSCOPE_SETTING(uint32_t, SimdNumBlocks, blocks)
  OPSCOPE_SETTING(uint32_t, ScheduleMode, schedule_mode)
  OPSCOPE_SETTING(uint32_t, LocalMemorySize, local_memory)
  OPSCOPE_SETTING(uint32_t, DynUBufSize, local_memory)
  OPSCOPE_SETTING(bool, NeedAtomic, needs_atomic)
#undef OPSCOPE_SETTING
};

}  // namespace gert
