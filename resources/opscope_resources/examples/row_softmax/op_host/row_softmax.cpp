// RowSoftmax: the softmax of x along its last axis. A whole row must fit in the UB.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "row_softmax_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t ROW_BUFFERS = 5;  // two in, two out, and one for reductions

static ge::graphStatus TileRowSoftmax(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() == 0 || shape.GetShapeSize() == 0) {
        OP_LOGE(context->GetNodeName(), "x has no rows");
        return ge::GRAPH_FAILED;
    }
    const uint64_t columns = shape.GetDim(shape.GetDimNum() - 1);
    const uint64_t rows = shape.GetShapeSize() / columns;

    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t longest = ubBytes / ROW_BUFFERS / 32 * 8;
    if (columns > longest) {
        OP_LOGE(context->GetNodeName(), "a row has %lu elements, and %lu fit in the UB", columns, longest);
        return ge::GRAPH_FAILED;
    }
    const uint64_t rowsPerCore = (rows + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();

    RowSoftmaxTilingData tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_rowsPerCore(rowsPerCore);
    auto* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((rows + rowsPerCore - 1) / rowsPerCore);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class RowSoftmax : public OpDef {
public:
    explicit RowSoftmax(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->AICore().SetTiling(optiling::TileRowSoftmax).AddConfig("ascend910b");
    }
};

OP_ADD(RowSoftmax);
}  // namespace ops
