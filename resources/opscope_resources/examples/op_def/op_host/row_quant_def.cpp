#include "register/op_def_registry.h"

namespace ops {
class RowQuant : public OpDef {
public:
    explicit RowQuant(const char* name) : OpDef(name)
    {
        this->Input("x")
            .DataTypeList({ge::DT_FLOAT16, ge::DT_BF16});
        this->Input("smooth")
            .ParamType(OPTIONAL)
            .Follow("x");
        this->Output("y")
            .DataTypeList({ge::DT_INT8, ge::DT_INT4});
        this->Output("scale")
            .DataTypeList({ge::DT_FLOAT});
        this->Attr("eps")
            .AttrType(OPTIONAL)
            .Float(1e-6f);
        this->AICore().AddConfig("ascend910b");

        // The 310P has neither bfloat16 nor int4 here.
        OpAICoreConfig small("ascend310p");
        for (auto input : {"x", "smooth"}) {
            small.Input(input).DataType({ge::DT_FLOAT16});
        }
        small.Input("smooth").ParamType(OPTIONAL);
        small.Output("y").DataType({ge::DT_INT8});
        this->AICore().AddConfig("ascend310p", small);
    }
};
OP_ADD(RowQuant);
}  // namespace ops
