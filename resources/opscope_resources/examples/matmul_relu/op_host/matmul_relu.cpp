// MatmulRelu: y = max(a @ b, 0). Each block takes tiles of y in turn.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(MatmulReluTilingData)
TILING_DATA_FIELD_DEF(uint32_t, m);
TILING_DATA_FIELD_DEF(uint32_t, n);
TILING_DATA_FIELD_DEF(uint32_t, k);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(MatmulRelu, MatmulReluTilingData)

constexpr uint64_t TILE = 128;

static ge::graphStatus TileMatmulRelu(gert::TilingContext* context)
{
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2 || a[1] != b[0] || !a.GetShapeSize() || !b[1]) {
        OP_LOGE(context->GetNodeName(), "a and b must be M by K and K by N, and not empty");
        return ge::GRAPH_FAILED;
    }
    if (a[1] > UINT16_MAX || b[1] > UINT16_MAX) {
        OP_LOGE(context->GetNodeName(), "a row may have 65535 elements");
        return ge::GRAPH_FAILED;
    }
    MatmulReluTilingData tiling;
    tiling.set_m(a[0]);
    tiling.set_n(b[1]);
    tiling.set_k(a[1]);
    auto* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());

    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t tiles = (a[0] + TILE - 1) / TILE * ((b[1] + TILE - 1) / TILE);
    const uint64_t blocks = std::min<uint64_t>(tiles, platform.GetCoreNumAic());
    context->SetBlockDim(blocks);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + blocks * TILE * TILE * sizeof(float);
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(1)};
    return ge::GRAPH_SUCCESS;
}

class MatmulRelu : public OpDef {
public:
    explicit MatmulRelu(const char* name) : OpDef(name)
    {
        this->Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->SetInferShape(InferShape);
        this->AICore().SetTiling(optiling::TileMatmulRelu).AddConfig("ascend910b");
    }
};

OP_ADD(MatmulRelu);
}  // namespace ops
