"""A small whole operator, any part of which a test may replace."""

from tests.ascendc.kernels import write

DTYPES = "ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_BF16"
PORTS = "GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling"
BY_DTYPE = """
auto dt = context->GetInputDesc(0)->GetDataType();
context->SetTilingKey(dt == ge::DT_FLOAT ? 2 : 1);
"""
BRANCHES = """
if (TILING_KEY_IS(1)) { Run<half>(x, y); }
else if (TILING_KEY_IS(2)) { Run<float>(x, y); }
"""


def operator(
    folder,
    name="Demo",
    *,
    stem="demo",
    tiling=BY_DTYPE,
    helpers="",
    body=BRANCHES,
    head="",
    entry=None,
    ports=PORTS,
    dtypes=DTYPES,
    configs='this->AICore().AddConfig("ascend910b");',
    files=(),
):
    host = f"""#include "register/op_def_registry.h"
{helpers}
static ge::graphStatus Tile(gert::TilingContext* context) {{
{tiling}
return ge::GRAPH_SUCCESS;
}}
class {name} : public OpDef {{
public:
  explicit {name}(const char* name) : OpDef(name) {{
    this->Input("x").DataType({{{dtypes}}});
    this->Output("y").DataType({{{dtypes}}});
    this->AICore().SetTiling(Tile);
    {configs}
  }}
}};
OP_ADD({name});
"""
    kernel = (
        f"{head}\n__global__ __aicore__ void {entry or stem}({ports})\n{{{body}}}\n"
    )
    sources = {f"op_host/{stem}.cpp": host, f"op_kernel/{stem}.cpp": kernel}
    write(folder, sources | dict(files))
    return folder
