// RowRelu: y = max(x, 0). Key 1 is for rows that fit in one tile, and key 2 for longer ones.
#include <algorithm>

#include "register/op_def_registry.h"
#include "row_relu_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint32_t TILE_LENGTH = 2048;

static ge::graphStatus TileRowRelu(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() == 0 || shape.GetShapeSize() == 0) {
        return ge::GRAPH_FAILED;
    }
    const uint32_t columns = shape.GetDim(shape.GetDimNum() - 1);
    const uint32_t rows = shape.GetShapeSize() / columns;

    RowReluTilingData tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_tileLength(TILE_LENGTH);
    auto* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());

    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(std::min(rows, platform.GetCoreNumAiv()));
    context->SetTilingKey(columns <= TILE_LENGTH ? 1 : 2);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class RowRelu : public OpDef {
public:
    explicit RowRelu(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->AICore().SetTiling(optiling::TileRowRelu).AddConfig("ascend910b");
    }
};

OP_ADD(RowRelu);
}  // namespace ops
