import re
import shutil
import subprocess

import pytest
from tests.ascendc.kernels import inspect
from tests.ascendc.operators import operator

from opscope.ascendc import key_code
from opscope.base import Task

# Each HIT is alone on its line, and prints that line's number when it runs.
HEAD = """#ifndef HIT
#define HIT() Hit()
#endif
constexpr int WIDE = 4;
template <typename T, bool SPLIT> class Worker {
public:
    static constexpr bool IS_WIDE = sizeof(T) == WIDE;
    void Process();
    void Finish()
    {
        if constexpr (SPLIT) {
            HIT();
        }
    }
};
template <typename U, bool S> void Worker<U, S>::Process()
{
    if constexpr (IS_WIDE && !S) {
        HIT();
    } else if constexpr (std::is_same<U, half>::value) {
        HIT();
    } else {
        HIT();
    }
    Finish();
}
#define RUN(...) do { Worker<__VA_ARGS__> op; op.Process(); } while (0)
"""
BODY = """
    if (TILING_KEY_IS(1)) {
        HIT(); RUN(half, false);
    } else if (TILING_KEY_IS(2) || TILING_KEY_IS(3)) {
#if TILING_KEY_VAR == 2
        HIT(); RUN(float, WIDE == 9);
#else
        HIT(); RUN(float, true); RUN(half, true);
#endif
        return;
    }
    if (TILING_KEY_IS(4))
        HIT();
"""
STAND_INS = """#include <cstdio>
#include <type_traits>
struct half { short bits; };
using GM_ADDR = char*;
#define __global__
#define __aicore__
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define HIT() std::printf("%d ", __LINE__)
#include "op_kernel/demo.cpp"
int main() { demo(0, 0, 0, 0); }
"""


def code_of(folder, value, **options):
    report = inspect(folder, first_variant=True, **options)
    key = report.keyset.find(value)
    return key_code(report.kernel, report.keyset, key, task=Task())


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("key", [1, 2, 3, 4])
def test_the_lines_left_lit_are_those_that_the_compiled_key_runs(tmp_path, key):
    entry = operator(tmp_path, head=HEAD, body=BODY) / "op_kernel/demo.cpp"
    (tmp_path / "main.cpp").write_text(STAND_INS)
    build = ["g++", "-std=c++17", f"-DTILING_KEY_VAR={key}", "main.cpp"]
    subprocess.run(build, cwd=tmp_path, check=True)
    ran = {*map(int, subprocess.check_output(tmp_path / "a.out").split())}
    lines = entry.read_text().split("\n")
    first = 1 if key < 4 else HEAD.count("\n")  # a class that is not reached stays lit
    hits = {
        n for n, line in enumerate(lines, 1) if n > first and re.match(" +HIT", line)
    }
    assert hits - code_of(tmp_path, key).unbuilt[entry] == ran


def test_a_key_shows_its_classes_with_their_arguments(tmp_path):
    operator(tmp_path, head=HEAD, body=BODY)
    (instance,) = code_of(tmp_path, 2).instances
    assert str(instance) == "Worker<T = float, SPLIT = 0>"
    assert instance.defined.line == 5
    assert len(code_of(tmp_path, 3).instances) == 2


def test_template_fields_and_the_variant_reach_the_class(tmp_path):
    head = HEAD + (
        "ASCENDC_TPL_ARGS_DECL(Demo, ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));\n"
        "ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(FAST, 0, 1)));\n"
        "template <bool FAST>"
    )
    body = (
        "\nif (x == nullptr) {\nreturn;\n}\nWorker<DTYPE_X, FAST> op;\nop.Process();\n"
    )
    entry = operator(tmp_path, head=head, body=body) / "op_kernel/demo.cpp"
    code = code_of(tmp_path, 1, variant=2)
    assert [*map(str, code.instances)] == ["Worker<T = bfloat16_t, SPLIT = 1>"]
    assert code.unbuilt[entry] == {18, 19, 20, 21}  # and no test made at run time
