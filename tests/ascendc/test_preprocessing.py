import contextlib
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.ascendc.kernels import (
    FIELDS,
    announce,
    group,
    inspect,
    rules,
    source,
    template,
    values,
    write,
)

from opscope.ascendc import inspect_details
from opscope.base import InputError, Settings, Task, resource_path
from opscope.case import Case

needs_cpp = pytest.mark.skipif(not shutil.which("cpp"), reason="no C preprocessor")

TRICKY = {
    "pasting": "#define K(a, b) a##b\n#define IS(n) TILING_KEY_IS(K(10, n))\nIS(7);",
    "x-macro": "#define EACH(F) F(1) F(2)\n#define IS(n) TILING_KEY_IS(n);\nEACH(IS)",
    "variadic": "#define FIRST(a, ...) a\nTILING_KEY_IS(FIRST(3, 4, 5));",
    "alias": "#define IS TILING_KEY_IS\nIS\n(\n6\n);",
    "redefined": "#define K 1\nTILING_KEY_IS(K);\n#undef K\n#define K 2\n"
    "TILING_KEY_IS(K);",
    "spliced": "#define K \\\n 12 // no \\\n TILING_KEY_IS(9)\nTILING_KEY_IS(K);",
    "spliced name": "TILING_KEY_IS(1);\nTILING_\\\nKEY_IS(2\\\n3);",
    "quoted": 'p("/*", \'"\');\nTILING_KEY_IS(4);\np("*/ TILING_KEY_IS(5)");',
    "raw string": 'p(R"x( ")" /* )x");\nTILING_KEY_IS(4);\n/* */',
    "dead text": "#if 0\ndon't (\n#if so(\n#endif\n#else\nTILING_KEY_IS(8);\n#endif",
    "defined in a macro": "#define A\n#define HAS (defined(A) && !defined B)\n#if HAS\n"
    "TILING_KEY_IS(1);\n#endif",
    "unsigned": "#if -1 < 0u\nTILING_KEY_IS(1);\n#elif -7 / 2 == -3 && (1 || 1 / 0)\n"
    "TILING_KEY_IS(2);\n#endif",
    "self reference": "#define K K\n#define L 3\nTILING_KEY_IS(L); K",
    "pushed macro": '#define K 1\n#pragma push_macro("K")\n#undef K\n#define K 2\n'
    'TILING_KEY_IS(K);\n#pragma pop_macro("K")\nTILING_KEY_IS(K);',
    "optional arguments": "#define IS(a, ...) TILING_KEY_IS(a); F(a, ##__VA_ARGS__)\n"
    "IS(1) IS(2, 3)",
}


def system_cpp(path, *flags):
    prelude = resource_path("ascendc", "prelude.h")
    command = ["cpp", "-w", "-x", "c++", "-include", prelude, *flags, path]
    return subprocess.run(command, capture_output=True, check=True).stdout


@needs_cpp
@pytest.mark.parametrize("name", TRICKY)
def test_keys_are_those_after_a_real_preprocessor(tmp_path, name):
    path = write(tmp_path, {"demo.cpp": source(TRICKY[name])})
    expected = values(inspect(write(tmp_path, {"demo.i": system_cpp(path)})))
    assert expected != [0]
    report = inspect(path)
    assert (values(report), report.keyset.errors) == (expected, [])


_NUMBERS = st.sampled_from(["0", "1", "7", "010", "0x1F", "3u", "5L", "'a'", "NAME"])
_OPERATORS = st.sampled_from(
    [
        "+",
        "-",
        "*",
        "&",
        "|",
        "^",
        "<",
        ">=",
        "==",
        "!=",
        "&&",
        "||",
        "/3+",
        "%5-",
        ">>1|",
    ]
)
_EXPRESSIONS = st.recursive(
    _NUMBERS,
    lambda inner: (
        st.builds("{} {} {}".format, inner, _OPERATORS, inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "~", "!"]), inner)
        | st.builds("({} ? {} : {})".format, inner, inner, inner)
    ),
    max_leaves=8,
)


@needs_cpp
@settings(max_examples=15)
@given(st.lists(_EXPRESSIONS, min_size=20, max_size=20))
def test_conditions_are_evaluated_as_by_a_real_preprocessor(tmp_path, conditions):
    body = "".join(
        f"#if ({text}) {test}\n{announce(2 * index + offset)}#endif\n"
        for index, text in enumerate(conditions)
        for offset, test in enumerate(["> 1", "& 1"])
    )
    path = write(tmp_path, {"demo.cpp": source(body)})
    expected = values(inspect(write(tmp_path, {"demo.i": system_cpp(path)})))
    assert values(inspect(path)) == expected


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("gbk"),
        lambda text: text.replace(" ", "\t").rstrip().encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_keys_and_lines(tmp_path, save):
    text = source(announce("K", 2), "#define K \\\n 1 // 小形状\n/* 大\n形状 */")
    keys = inspect(write(tmp_path, {"算子 一/demo.cpp": save(text)})).keyset.keys
    assert [(key.value, key.place.line) for key in keys] == [(1, 7), (2, 8)]


def test_missing_includes_and_undefined_names_are_listed(kernel):
    head = '#include "kernel_operator.h"\n#include "keys.h"'
    report = kernel(f"#if ORIG_DTYPE_X == DT_FLOAT\n{announce(1)}#endif", head)
    missing = {found.name: found.toolkit for found in report.keyset.missing_includes}
    assert missing == {"kernel_operator.h": True, "keys.h": False}
    assert [found.name for found in report.keyset.undefined_names] == ["ORIG_DTYPE_X"]
    assert values(report) == [1]
    assert rules(report, "warning") == ["undefined-name"]


def test_includes_written_for_the_installed_tree_are_found(tmp_path):
    head = '#include "../sort/keys.h"\n#include <extra.h>'
    files = {
        "repo/math/demo/op_kernel/demo.cpp": source(announce("A", "B"), head),
        "repo/index/sort/op_kernel/keys.h": "#define A 1",
        "elsewhere/extra.h": "#define B 2",
    }
    report = inspect(write(tmp_path, files), include_dirs=(tmp_path / "elsewhere",))
    assert values(report) == [1, 2]


def test_guarded_headers_may_include_each_other(kernel):
    files = {
        "a.h": '#pragma once\n#include "b.h"',
        "b.h": '#ifndef B\n#define B 4\n#include "a.h"\n#include "b.h"\n#endif',
    }
    assert values(kernel(announce("B"), '#include "a.h"', files)) == [4]


def test_an_include_cycle_is_refused(kernel):
    files = {"a.h": '#include "b.h"\n' * 2, "b.h": '#include "a.h"\n' * 2}
    with pytest.raises(InputError, match=r"cycle.*a.h -> b.h -> a.h"):
        kernel(head='#include "a.h"', files=files)


def test_a_runaway_macro_is_refused(kernel):
    head = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    with pytest.raises(InputError, match=r"demo.cpp:64.*runaway macro"):
        kernel(announce("M60"), head)


@pytest.mark.parametrize("body", ["x x x", "x##x", "#x"])
def test_a_macro_that_multiplies_its_argument_is_refused(kernel, body):
    key = "G(" * 40 + '"1"' + ")" * 40
    with pytest.raises(InputError, match="runaway macro"):
        kernel(announce(key), f"#define F(x) {body}\n#define G(x) F(x)")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("int main() {}", "no __global__ function"),
        ("", "no __global__ function"),
        (source().encode("utf-16"), "save it as UTF-8"),
        (source('R"(' * 30_000), "raw string is never closed"),
        (source("/* open"), "demo.cpp:4.*never closed"),
    ],
    ids=range(5),
)
def test_what_is_no_kernel_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        inspect(write(tmp_path, {"demo.cpp": content}))


@pytest.mark.parametrize("body", ["#if 1", "#endif", "#if 1 +\n#endif", "#error no"])
def test_a_broken_directive_is_an_error(kernel, body):
    assert [error.line for error in kernel(body).keyset.errors] == [4]


def stand_in_bisheng(tmp_path, script):
    tool = write(tmp_path, {"bin/bisheng": f"#!/bin/sh\n{script}\n"})
    tool.chmod(0o755)
    return Settings(tools={"bisheng": str(tool)})


@needs_cpp
def test_bisheng_is_believed_where_it_is_set_up(tmp_path, kernel):
    script = f"""while [ $# -gt 0 ]; do
    case $1 in *.cpp) source=$1;; -o) output=$2;; esac; shift; done
    cpp -w -DFROM_CANN=7 -include '{resource_path("ascendc", "prelude.h")}' \
        "$source" -o "$output" """
    report = kernel(announce("FROM_CANN"), settings=stand_in_bisheng(tmp_path, script))
    assert (report.read_by, values(report)) == ("bisheng -E", [7])
    assert report.keyset.keys[0].place == (tmp_path / "demo.cpp", 4)


def test_a_failing_bisheng_is_reported_and_replaced(tmp_path, kernel):
    broken = stand_in_bisheng(tmp_path, "echo 'error: no licence' >&2; exit 1")
    report = kernel(announce(3), settings=broken)
    assert (report.read_by, values(report)) == ("the built-in preprocessor", [3])
    assert "no licence" in report.keyset.problems[0].message


_WHOLE = source(
    'REGISTER_TILING_DEFAULT(P);\nREGISTER_TILING_FOR_TILINGKEY("1", P);\n'
    f"#if defined(N) && N > 1\n{announce('F(N)')}#endif\nKERNEL_TASK_TYPE(1, X);",
    "#define N 2\n#define F(a, ...) a##1\n#pragma pack(push, 2)\n"
    "struct B { int b; };\nstruct alignas(8) P : B { char a[N]; B c; };\n"
    + template(FIELDS, group(), group("30")),
)
_EDITS = st.tuples(
    st.integers(0, len(_WHOLE)),
    st.integers(0, 12),
    st.sampled_from([*"(){}[],;#\"'\\\n<>0-:@", "", "##", "/*", "P", "9" * 30, "字"]),
)


@settings(max_examples=200)
@given(st.lists(_EDITS, min_size=1, max_size=4), st.sampled_from([".cpp", ".i"]))
def test_any_damage_gives_keys_or_a_clear_error(tmp_path, edits, suffix):
    text = _WHOLE
    for start, length, new in edits:
        text = text[:start] + new + text[start + length :]
    request = Case(write(tmp_path, {f"demo{suffix}": text}))
    with contextlib.suppress(InputError):
        survey = inspect_details(request, settings=Settings(), task=Task())
        assert survey.products == ()
