#include "host.h"

namespace Ops::Base {

std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
std::string ToString(ge::Format format) { return ge::GetFormatName(format); }

std::string ToString(const gert::Shape& shape) {
  std::string text = "[";
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    text += (axis ? ", " : "") + std::to_string(shape[axis]);
  }
  return text + "]";
}

bool IsUnknownShape(const gert::Shape& shape) {
  return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM);
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetScalar();
  while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one{1};
  return shape.IsScalar() ? one : shape;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  gert::Shape joint;
  for (const gert::Shape* shape : shapes) {
    while (joint.GetDimNum() < shape->GetDimNum()) joint.AppendDim(1);
  }
  for (const gert::Shape* shape : shapes) {
    for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
      int64_t& size = joint[joint.GetDimNum() - shape->GetDimNum() + axis];
      if (size == 1) size = (*shape)[axis];
      if ((*shape)[axis] != 1 && (*shape)[axis] != size) {
        opscope::LogError("", 0, "the shape %s does not broadcast with the others",
                          ToString(*shape).c_str());
        return false;
      }
    }
  }
  *result = joint;
  return true;
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
  return BroadcastShape({a, b}, result);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  std::vector<const gert::Shape*> shapes;
  for (size_t at = 0; at < inputs; ++at) shapes.push_back(context->GetInputShape(at));
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 1);
}

bool IntegersOf(int64_t input, std::vector<int64_t>& values) {
  const gert::Tensor* tensor = opscope::node.inputs.At(input);
  if (!tensor || (!tensor->GetAddr() && tensor->GetShapeSize())) return false;
  const ge::DataType dtype = tensor->dtype;
  const bool is_wide = dtype == ge::DT_INT64 || dtype == ge::DT_UINT64;
  if (!is_wide && dtype != ge::DT_INT32 && dtype != ge::DT_UINT32) return false;
  for (int64_t at = 0; at < tensor->GetShapeSize(); ++at) {
    values.push_back(is_wide ? tensor->GetData<int64_t>()[at] : tensor->GetData<int32_t>()[at]);
  }
  return true;
}

ge::graphStatus Reduced(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep,
                        gert::Shape& result) {
  const int64_t rank = shape.GetDimNum();
  for (int64_t axis : axes) {
    if (CheckAxisBounds(rank, axis)) continue;
    opscope::LogError("", 0, "the shape %s has no axis %ld", ToString(shape).c_str(), axis);
    return ge::GRAPH_FAILED;
  }
  gert::Shape left;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const bool is_reduced = std::ranges::count(axes, axis) || std::ranges::count(axes, axis - rank);
    if (keep || !is_reduced) left.AppendDim(is_reduced ? 1 : shape[axis]);
  }
  result = left;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  std::vector<int64_t> axes;
  const bool* keep = context->GetAttrs()->GetBool(0);
  if (!IntegersOf(1, axes)) return ge::GRAPH_FAILED;
  return Reduced(*context->GetInputShape(0), axes, keep && *keep, *context->GetOutputShape(0));
}

ge::graphStatus TilingBaseClass::DoTiling() {
  ge::graphStatus status;
  if ((status = GetShapeAttrsInfo()) || (status = GetPlatformInfo())) return status;
  if (!IsCapable()) return ge::GRAPH_PARAM_INVALID;
  if ((status = DoOpTiling()) || (status = DoLibApiTiling()) || (status = GetWorkspaceSize()) ||
      (status = PostTiling())) {
    return status;
  }
  return context_->SetTilingKey(GetTilingKey());
}

}  // namespace Ops::Base
