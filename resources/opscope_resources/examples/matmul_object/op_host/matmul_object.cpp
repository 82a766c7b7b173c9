// MatmulObject: y = a @ b + bias, where b may be stored transposed.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(MatmulObjectTilingData)
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(MatmulObject, MatmulObjectTilingData)

static ge::graphStatus TileMatmulObject(gert::TilingContext* context)
{
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    const bool transposed = *context->GetAttrs()->GetBool(0);
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2 || a[1] != b[transposed]) {
        OP_LOGE(context->GetNodeName(), "a and b must be matrices with the same K");
        return ge::GRAPH_FAILED;
    }
    const auto input = static_cast<matmul_tiling::DataType>(context->GetInputDesc(0)->GetDataType());
    const auto output = static_cast<matmul_tiling::DataType>(context->GetOutputDesc(0)->GetDataType());
    const auto gm = matmul_tiling::TPosition::GM;
    const auto nd = matmul_tiling::CubeFormat::ND;

    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    matmul_tiling::MultiCoreMatmulTiling tiler(platform);
    tiler.SetDim(platform.GetCoreNumAiv());
    tiler.SetAType(gm, nd, input);
    tiler.SetBType(gm, nd, input, transposed);
    tiler.SetCType(gm, nd, output);
    tiler.SetBiasType(gm, nd, output);
    tiler.SetOrgShape(a[0], b[!transposed], a[1]);
    tiler.SetShape(a[0], b[!transposed], a[1]);
    tiler.EnableBias(context->GetOptionalInputShape(2) != nullptr);
    MatmulObjectTilingData tiling;
    if (tiler.GetTiling(tiling.cube) == -1) {
        OP_LOGE(context->GetNodeName(), "the library finds no tiling");
        return ge::GRAPH_FAILED;
    }
    auto* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(transposed);
    context->SetBlockDim((tiling.cube.get_usedCoreNum() + 1) / 2);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    const bool transposed = *context->GetAttrs()->GetBool(0);
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(!transposed)};
    return ge::GRAPH_SUCCESS;
}

class MatmulObject : public OpDef {
public:
    explicit MatmulObject(const char* name) : OpDef(name)
    {
        this->Input("a")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_INT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("b").ParamType(REQUIRED).Follow("a");
        this->Input("bias")
            .ParamType(OPTIONAL)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Attr("transpose_b").AttrType(OPTIONAL).Bool(false);
        this->SetInferShape(InferShape);
        this->AICore().SetTiling(optiling::TileMatmulObject).AddConfig("ascend910b");
    }
};

OP_ADD(MatmulObject);
}  // namespace ops
