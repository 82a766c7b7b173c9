// RowGain: y = x * gain, where gain has one value for each column. Rows are taken four at a time.
#include "register/op_def_registry.h"
#include "row_gain_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t TILE_ROWS = 4;

static ge::graphStatus TileRowGain(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() != 2 || shape.GetDim(1) % 16 != 0) {
        return ge::GRAPH_FAILED;
    }
    const uint64_t tiles = (shape.GetDim(0) + TILE_ROWS - 1) / TILE_ROWS;
    const uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();

    RowGainTilingData tiling;
    tiling.set_rows(shape.GetDim(0));
    tiling.set_columns(shape.GetDim(1));
    auto* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT16 ? 1 : 2);
    context->SetBlockDim(tiles < cores ? tiles : cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class RowGain : public OpDef {
public:
    explicit RowGain(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Input("gain").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->AICore().SetTiling(optiling::TileRowGain).AddConfig("ascend910b");
    }
};

OP_ADD(RowGain);
}  // namespace ops
