import json

import pytest
from tests.ascendc.kernels import announce, inspect, rules, source, values, write

from opscope.ascendc import keys_by_soc
from opscope.base import InputError, Settings, Task

BY_DTYPE = source(
    f"#if ORIG_DTYPE_X == DT_INT8\n{announce(8)}#else\n{announce(16)}#endif"
)
OP_DEF = """namespace ops {
class Demo : public OpDef {
public:
    explicit Demo(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->AICore().AddConfig("ascend310p");
    }
};
OP_ADD(Demo);
}"""


def test_the_variants_and_the_soc_come_from_the_op_def(tmp_path):
    write(tmp_path, {"op_kernel/demo.cpp": BY_DTYPE, "op_host/demo_def.cpp": OP_DEF})
    assert [values(inspect(tmp_path, variant=n)) for n in (0, 1)] == [[16], [8]]
    assert inspect(tmp_path).soc.short_name == "ascend310p"
    with pytest.raises(InputError, match="no variant 2"):
        inspect(tmp_path, variant=2)


def test_the_variants_come_from_the_socs_list_of_binaries(tmp_path):
    port = {"name": "x", "dtype": "int8", "format": "ND"}
    listed = {"op_type": "Demo", "op_list": [{"inputs": [[port], None]}]}
    files = {"op_host/config/ascend910b/demo_binary.json": json.dumps(listed)}
    write(tmp_path, {"op_kernel/demo.cpp": BY_DTYPE, **files})
    assert values(inspect(tmp_path, variant=0)) == [8]


@pytest.mark.parametrize("newest", ["demo_apt.cpp", "arch35/demo.cpp"])
def test_each_soc_has_its_own_entry_file(tmp_path, newest):
    files = {"demo.cpp": source(announce(1)), newest: source(announce(2))}
    write(tmp_path / "demo/op_kernel", files)
    assert values(inspect(tmp_path / "demo", "Ascend910B1")) == [1]
    assert values(inspect(tmp_path / "demo", "Ascend950PR_9599")) == [2]


def test_a_folder_without_a_kernel_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no Ascend C kernel"):
        inspect(tmp_path)


def test_an_entry_function_that_the_ini_does_not_name_is_an_error(row_scale):
    ini = row_scale / "row_scale.ini"
    ini.write_text(ini.read_text().replace("Interface.value=row_", "Interface.value=r"))
    assert rules(inspect(row_scale, op_file=ini, variant=1), "error") == ["entry-name"]


def test_keys_are_compared_across_socs(row_scale):
    kernel = inspect(row_scale, variant=1).kernel
    table = keys_by_soc(kernel, settings=Settings(), task=Task())
    rows = {key: dict(zip(table.socs, row, strict=True)) for key, row in table.rows}
    assert rows[200]["Ascend910B1"] == "MIX_AIV_1_0"
    assert rows[400]["Ascend910B1"] == "not built"
    assert rows[400]["Ascend950PR_9599"] == "AIV_ONLY"
    assert rows[100]["Ascend310B1"] == "rejected"
    assert "no KERNEL_TASK_TYPE_DEFAULT" in table.errors["Ascend310P3"]
    assert "takes no kernel type" in table.errors["Ascend310B1"]
    assert [key for key, _ in table.differences()] == [400]


def test_cmake_names_the_entry_file_and_options_of_each_soc(tmp_path):
    cmake = """# add_ops_compile_options(ALL OPTIONS -DA=9)
    add_kernel_sources(KERNEL_SRC other.cpp COMPUTE_UNITS ascend950 OPTIONS "-DA=1")
    if(DEBUG)
        add_ops_compile_options(ALL OPTIONS -DA=2)
    endif()
    add_ops_compile_options(ALL COMPUTE_UNIT Ascend910B1 OPTIONS -DA=3 ${MORE})
    add_ops_compile_options(OP_NAME Unrelated OPTIONS -DA=4)"""
    files = {"demo.cpp": source(announce("A")), "other.cpp": source(announce("A", 7))}
    write(tmp_path / "demo/op_kernel", {**files, "CMakeLists.txt": cmake})
    assert values(inspect(tmp_path / "demo", "Ascend950PR_9599")) == [1, 7]
    assert values(inspect(tmp_path / "demo", "Ascend910B1")) == [3]
