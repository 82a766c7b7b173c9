import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.opinfo.samples import AICPU, CLEAN, applied, changed, meaning, problems_of

from opscope.opinfo import read_ops, view_build
from opscope.opinfo.ini._schema import RESERVED_NAMES
from opscope.opinfo.ini._syntax import IniDocument

X_NAME, X_DTYPE = "input0.name=x\n", "input0.dtype=float16,float32\n"
X_PORT, MASK_PORT = (
    "".join(line for line in CLEAN.splitlines(True) if line.startswith(group))
    for group in ("input0", "input1")
)
LISTED, MODE_TYPE = "attr.list=mode,axes\n", "attr_mode.type=str\n"
END = "opInterface.value=blend\n"


def at_end(line):
    return END, f"{END}{line}\n"


# The change to CLEAN; the finding's line, severity and rule; words of its message.
# Then whether its fix brings back CLEAN's meaning, or None if there must be no fix.
# fmt: off
FAULTS = [
    # What upstream rejects.
    (*at_end("# n=3"), "26 error comment", "crashes", True),
    (*at_end("a.b.c=1"), "26 error key-shape", "crashes", None),
    (*at_end("opFile.value=blend"), "26 error repeated-key", "line 24", True),
    (*at_end("opFile.value=other"), "26 error repeated-key", "line 24", None),
    ("output0.name=y\n", "", "10 error missing-key", "no name", None),
    ("input0.paramType=required\n", "", "2 error missing-key", "next port's", True),
    ("=optional", "=Optional", "9 error value", "use optional", True),
    ("=float16,", "=fp16,", "3 error value", "use float16", True),
    (",float32", ",DT_FLOAT", "3 error value", "use float32", True),
    ("=bool,", "=bol,", "7 error value", "'bol'", None),
    ("=NCHW,", "=nchw,", "8 error value", "use NCHW", True),
    ("=NCHW,NHWC", "=NCHW，NHWC", "8 error value", "NCHW,NHWC", True),
    ("=NCHW,NHWC", "=NCHW;NHWC", "8 error value", "NCHW,NHWC", True),
    ("=NCHW,NHWC", "=NCHW,NHWC;格式", "8 warning comment", "refuses", True),
    ("input0.name=", "input0.name =", "2 warning spaces", "refuses the op", True),
    (".flag=", ".flag = ", "23 warning spaces", "refuses the op", True),
    ("=listInt", "=list_int", "19 error value", "use listInt", True),
    ("flag=true", "flag=True", "23 error value", "use true", True),
    ("Support.flag=", "Support.value=", "23 error unknown-key", "crashes", True),
    ("format=ND,ND", "format=ND", "4 error column-count", "refuses the port", True),
    (LISTED, "attr.names=mode,axes\n", "14 error missing-key", "attr.list", None),
    (MODE_TYPE, "", "15 error missing-key", "attr_mode.type", None),
    ("attr_mode.value=all\n", "", "15 error missing-key", "attr_mode.value", True),
    ("mode,axes", "mode,axes,", "14 error missing-key", "empty name", True),
    ("mode,axes", "mode,axes,src", "14 error reserved-name", "aborts", None),
    (X_NAME, X_NAME + "input0.initValue=0\n", "3 error wrong-side", "aborts", True),
    ("opFile.value=", "opFile.value: ", "24 error missing-equals", "crashes", True),
    ("[Blend]\n", "", "1 error no-section", "refuses", None),
    # The silent misreads.
    (X_NAME + X_DTYPE, X_DTYPE + X_NAME, "2 error field-order", "of input1", True),
    ("input0.paramType=required\ninput1.name=mask\n",
     "input1.name=mask\ninput0.paramType=required\n",
     "6 error field-order", "after the next", True),
    (MASK_PORT, MASK_PORT.replace("t1", "t2"), "6 error port-index", "input2", True),
    (X_PORT + MASK_PORT, MASK_PORT + X_PORT, "2 error port-index", "ignores", True),
    (X_DTYPE, "", "2 error missing-list", "that of input1", None),
    (X_DTYPE, X_DTYPE + "input0.dtype_old=int8\n",
     "4 error key-prefix", "shifts", None),
    ("bool,uint8\ninput1.format=NCHW,NHWC", "bool\ninput1.format=NCHW",
     "7 error column-count", "crashes", None),
    ("float16,float32\ninput0.format=ND,ND", "float16\ninput0.format=ND",
     "3 error column-count", "only the first 1", None),
    ("=mean", "=a=b", "18 error equals-in-value", "uses 'a'", None),
    ("=mean", "=a b", "18 warning spaces", "'ab'", None),
    ("mode,axes", "mode, axes", "14 warning spaces", "' axes'", True),
    ("opFile.value=", "opFile.value = ", "24 warning spaces", "'opFile.value '", True),
    ("opFile.value=", "  opFile.value=", "24 warning spaces", "'  opFile", True),
    ("opFile.value=", "opFile.value=\t", "24 warning spaces", r"'\tblend'", True),
    ("attr.list", "output0.outputShapeDependOnCompute=True\nattr.list",
     "14 error flag-case", "read as false", False),
    (X_NAME, X_NAME + "input0.virtual=false\n", "3 error virtual-flag", "any", True),
    (LISTED + MODE_TYPE, MODE_TYPE + LISTED, "14 error attr-order", "crashes", True),
    ("mode,axes", "mode", "19 warning attr-unlisted", "ignores", True),
    ("=blend\n", "=blend # 文件\n", "24 warning comment", "'blend # 文件'", True),
    (*at_end(";a.b=c"), "26 warning comment", "';a'", True),
    (*at_end("#[B]\nheavyOp.flag=true"), "26 warning commented-header", "Blend", None),
    ("[Blend]", "[Blend", "1 error header", "'Blen'", True),
    ("[Blend]", "[Blend] # c", "1 warning header", "'Blend]#'", True),
    ("[Blend]", "\ufeff[Blend]", "1 warning bom", "lose Blend", True),
    (END, END + CLEAN, "26 error repeated-op", "line 1", None),
    ("opFile", "opfile", "24 warning unknown-key", "opFile.value?", True),
    ("input1.format", "input1.fromat", "8 warning unknown-key", "format?", True),
    (END, "", "1 warning wrapper", "opInterface", True),
    ("name=mask", "name=x", "6 error wrapper", "two inputs", None),
    ("mode,axes", "mode,axes,async", "14 error wrapper", "invalid Python", None),
    ("mode,axes", "mode,axes,kernel_name", "14 error wrapper", "invalid Python", None),
    ("mode,axes", "mode,axes,a-b", "14 error wrapper", "invalid Python", None),
    ("=[0,1]", "=0,1", "22 error wrapper", "invalid Python", True),
    ("=mean", '="mean"', "18 error wrapper", "invalid Python", True),
    ("=[0,1]", "=[a]", "22 warning wrapper", "undefined name a", None),
    ("=mean", "=a\\", "18 error wrapper", "invalid Python", None),
    ("=blend\n", '="blend"\n', "24 error wrapper", "invalid Python", True),
    (*at_end("attr_z.type=long"), "26 warning value", "does not check", None),
    (",float32", ",float", "3 warning plain-float", "float32", True),
    ("=NCHW,", "=FRACTAL_NZ_C0_8,", "8 warning recent-value", "some releases", None),
]
# fmt: on


def label(problem):
    return f"{problem.line} {problem.severity} {problem.rule}"


@pytest.mark.parametrize(("old", "new", "finding", "words", "restores"), FAULTS)
def test_fault_is_found_explained_and_fixed(old, new, finding, words, restores):
    text = changed(old, new)
    problems = problems_of(text)
    problem = next((p for p in problems if label(p) == finding), None)
    assert problem, [(label(p), p.message) for p in problems]
    assert words in problem.message
    if restores is None:
        assert problem.fix is None
        return
    fixed = applied(text, problem.fix.edits)
    assert problems_of(fixed) == ()
    assert (meaning(fixed) == meaning(CLEAN)) is restores


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        AICPU,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n# 输入与输出\n"),
        CLEAN + "myTeam.owner=张三\n",
        CLEAN + "opInfo.computeCost=100\n",
        changed("[0,1]", "[0, 1]"),
        changed("=mean", "=#1;2"),
        changed("attr.list", 'output0.initValue={ "is_list" : false }\nattr.list'),
    ],
)
def test_harmless_text_has_no_findings(text):
    assert problems_of(text) == ()


def test_ports_in_text_order_lose_the_tenth():
    numbers = sorted(range(12), key=str)
    ports = "".join(
        f"input{n}.name=x{n}\ninput{n}.paramType=required\n" for n in numbers
    )
    text = f"[Many]\n{ports}dynamicFormat.flag=true\nopInterface.value=many\n"
    (problem,) = problems_of(text)
    assert label(problem) == "6 error port-index"
    assert "ignores input10, input11" in problem.message
    assert len(view_build(IniDocument(text).sections[0]).op.inputs) == 10
    assert problems_of(applied(text, problem.fix.edits)) == ()


def test_columns_that_differ_only_in_optional_ports():
    (problem,) = problems_of(CLEAN.replace("float16,float32", "float16,float16"))
    assert label(problem) == "7 warning optional-columns"
    assert "variant 1 differs from variant 0" in problem.message


def test_kernel_reader_faults_are_only_warnings_in_a_tbe_op():
    text = changed(X_NAME + X_DTYPE, X_DTYPE + X_NAME) + "binfile.name=blend.so\n"
    assert list(map(label, problems_of(text))) == ["2 warning field-order"]


def test_every_op_of_a_built_in_library_is_tbe():
    plain = changed("=mean", '="mean"').replace("float32", "float")
    library = "".join(
        f"[Tbe{n}]\ninput0.name=x\ninput0.paramType=required\nop.pattern=reduce\n"
        for n in range(10)
    )
    assert problems_of(library + plain) == ()
    ascend_c = problems_of(library + plain + "prebuildPattern.value=Opaque\n")
    assert {problem.rule for problem in ascend_c} == {"plain-float", "wrapper"}


@pytest.mark.parametrize(
    ("kind", "default", "finding", "fix"),
    [
        ("float", "1e-5", None, None),
        ("float", "0.5f", "error", "Change to 0.5"),
        ("float", "inf", "warning", None),
        ("int", "010", "error", None),
        ("int", "1,", "error", None),
        ("bool", "false", None, None),
        ("bool", "no", "warning", None),
        ("listBool", "true,false", None, None),
        ("listInt", "{1,2}", "error", "Change to [1,2]"),
        ("listInt", "1", "warning", "Change to [1]"),
    ],
)
def test_defaults_as_python_reads_them(kind, default, finding, fix):
    problems = problems_of(changed("[0,1]", default).replace("listInt", kind))
    found = [(p.severity, p.fix and p.fix.title) for p in problems]
    assert found == ([(finding, fix)] if finding else [])


def test_there_are_67_reserved_names():
    assert len(RESERVED_NAMES) == 67


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("opInfo.flagAsync=False\n", "", "1 error missing-key"),
        ("opInfo.kernelSo=libcust.so\n", "", "1 error missing-key"),
        ("output0.name=y", "output0.paramType=required", "12 error unknown-key"),
        ("output0.name=y", "heavyOp.flag=true", "12 error aicpu-group"),
        ("output0.name=y", "attr.mode.type=VT_INT", "12 warning aicpu-group"),
        ("output0", "\noutput0", "12 warning aicpu-line"),
        ("output0.name=y", "input1.name=i", "12 warning repeated-key"),
        ("DT_BF16", "bfloat16", "11 warning value"),
    ],
)
def test_aicpu_faults(old, new, finding):
    assert list(map(label, problems_of(changed(old, new, AICPU)))) == [finding]


def test_generated_file_and_its_stale_json(tmp_path):
    path = tmp_path / "autogen" / "aic-ascend310b-ops-info.ini"
    path.parent.mkdir()
    path.write_text(CLEAN)
    path.with_suffix(".json").write_text('{"Blend":{}}  "old":"tail"}')
    found = read_ops(path)
    assert [p.rule for p in found.problems] == ["generated-file", "stale-json"]
    assert found.ops[0].socs == ("ascend310b",)


PIECES = st.sampled_from(
    [
        *'\n\n\n==,.[]#; \t\ufeff"',
        "input1",
        "attr_",
        "attr.list",
        "dtype",
        "opInfo.",
        "名",
    ]
)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from([CLEAN, CLEAN, AICPU]))
    for _ in range(draw(st.integers(1, 6))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 0, 1, 5, 30]))
        text = text[:start] + draw(PIECES | st.text(max_size=2)) + text[end:]
    return text.replace("\r", "")


@given(damaged())
def test_any_text_gives_findings_on_its_lines_with_fixes_that_apply(text):
    lines = text.split("\n")
    for problem in problems_of(text):
        assert 1 <= problem.line <= len(lines)
        assert (problem.end_column or 0) <= len(lines[problem.line - 1]) + 1
        if problem.fix:
            assert applied(text, problem.fix.edits) != text
    for section in IniDocument(text).sections:
        view = view_build(section)
        assert bool(view.binaries) != bool(view.failure)
