"""Logs in every style must give the stages that a full log of the same run gives."""

import pickle
import textwrap
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opscope.base import InputError, Settings, Task
from opscope.mlir import inline_aliases, split_aliases
from opscope.pipeline import (
    count_ops,
    is_dump,
    load_run,
    stages_changing,
)
from opscope.pipeline._dump_text import dump_text
from opscope.pipeline.logs import _module_states, _scanner
from opscope.pipeline.logs._scanner import parse_header

PASSES = (
    "--pass-pipeline=builtin.module(cse,"
    "func.func(cse,canonicalize,cse),symbol-dce,func.func(lower-affine),cse)"
)
BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
SCOPE, LOCATIONS = "--mlir-print-ir-module-scope", "--mlir-print-debuginfo"


@pytest.fixture(scope="module")
def log_of(run_tool, cases):
    def make(*flags):
        source = cases / "two_functions.mlir"
        outcome = run_tool(
            "iree-opt", source, PASSES, "--mlir-disable-threading", *flags
        )
        assert outcome.ok, outcome.stderr
        return outcome.stderr

    return make


@pytest.fixture(scope="module")
def full_log(log_of):
    return log_of(BEFORE, AFTER, SCOPE, LOCATIONS)


def story(run):
    return [
        (s.pass_name, s.function, s.changed, inline_aliases(run.text(s.index)).strip())
        for s in run.stages
    ]


def test_a_full_log_has_one_stage_per_pass_run(full_log, open_log):
    run = open_log(full_log)
    assert run.status == "ok"
    assert len(run.stages) == 1 + full_log.count("Dump After")
    assert [(s.pass_name, s.function) for s in run.stages if s.changed] == [
        (None, ""),
        ("cse", ""),
        ("canonicalize", "second"),
        ("canonicalize", "first"),
        ("symbol-dce", ""),
        ("lower-affine", "second"),
        ("lower-affine", "first"),
    ]
    assert run.text(0) in full_log


@pytest.mark.parametrize(
    "flags",
    [
        (BEFORE, AFTER),
        (BEFORE, AFTER, LOCATIONS),
        (BEFORE, AFTER, "--mlir-print-ir-after-change"),
        (BEFORE, AFTER, "--mlir-print-ir-after-change", SCOPE),
        (BEFORE, SCOPE),
    ],
    ids=" ".join,
)
def test_other_flags_tell_the_same_story(flags, log_of, full_log, open_log):
    run = open_log(log_of(*flags), "other.log")
    assert run.status == "ok"
    assert story(run) == story(open_log(full_log))


def test_before_dumps_of_functions(log_of, full_log, open_log):
    ours = story(open_log(log_of(BEFORE, LOCATIONS), "other.log"))
    theirs = story(open_log(full_log))
    # That symbol-dce removed a function shows only in the next dump of the module.
    hidden = [row[0] for row in theirs].index("symbol-dce")
    assert ours[:hidden] == theirs[:hidden]
    assert [row[:3] for row in ours[hidden + 1 :]] == [
        row[:3] for row in theirs[hidden + 1 :]
    ]
    assert ours[-1] == theirs[-1]


@pytest.mark.parametrize("flags", [(), (LOCATIONS,), (SCOPE,)], ids=" ".join)
def test_after_dumps_lack_only_the_input(flags, log_of, full_log, open_log):
    run = open_log(log_of(AFTER, *flags), "other.log")
    assert story(run)[1:] == story(open_log(full_log))[2:]
    assert run.text_before(0) == ""


def test_functions_put_back_make_a_valid_module(log_of, open_log, run_tool):
    run = open_log(log_of(AFTER, LOCATIONS))
    stage = next(s for s in run.stages if s.changed and s.function == "first")
    text = run.text(stage.index)
    assert "@second" in text
    assert 'two_functions.mlir":13:8' in text
    assert run_tool("iree-opt", stdin=text.encode()).ok


def test_overviews_of_function_dumps_match_whole_modules(log_of, full_log, open_log):
    parts, whole = open_log(log_of(BEFORE, AFTER), "other.log"), open_log(full_log)
    assert count_ops(parts, task=Task()) == count_ops(whole, task=Task())
    for run in (parts, whole):
        changing = stages_changing(run, "first", task=Task())
        assert {run.stages[n].label for n in changing} == {
            "input",
            "canonicalize",
            "lower-affine",
        }


def test_generic_form(log_of, full_log, open_log):
    run = open_log(log_of(BEFORE, AFTER, "--mlir-print-op-generic"), "other.log")
    expected = story(open_log(full_log))
    assert [row[:2] for row in story(run)] == [row[:2] for row in expected]
    assert run.text(-2).count('"func.func"') == 2


@pytest.mark.parametrize("flags", [(), (SCOPE,)], ids=" ".join)
def test_tree_folder(flags, log_of, full_log, open_log, tmp_path):
    folder = tmp_path / "转储 tree"
    log_of(BEFORE, AFTER, f"--mlir-print-ir-tree-dir={folder}", *flags)
    assert is_dump(folder)
    ours = story(load_run(folder, settings=Settings(), task=Task()))
    theirs = story(open_log(full_log))
    if flags:
        assert ours == theirs
    else:  # nothing says which function came first
        assert sorted(r[:3] for r in ours[1:]) == sorted(r[:3] for r in theirs[1:])
        assert ours[-1] == theirs[-1]


def test_folder_of_numbered_files(tmp_path, cases):
    for number, name in [(10, "last"), (1, "input"), (2, "flow")]:
        (tmp_path / f"k.{number}.{name}.mlir").write_text(f"module @m{number} {{\n}}\n")
    run = load_run(tmp_path, settings=Settings(), task=Task())
    assert [stage.pass_name for stage in run.stages] == ["input", "flow", "last"]
    assert run.text(2) == "module @m10 {\n}\n"
    with pytest.raises(InputError, match="not a dump folder"):
        load_run(cases / "kernels", settings=Settings(), task=Task())


@pytest.mark.parametrize(
    "damage",
    [
        lambda log: log.replace("\n", "\r\n"),
        lambda log: log.replace("\n", "\r\r\n"),
        lambda log: "\ufeff" + log,
        lambda log: log.rstrip(),
        lambda log: log.replace("\n\n", "\n"),
        lambda log: log.replace("// -----// IR", "编译 50%... // -----// IR"),
        lambda log: log.replace("\n\n//", "\n\nmake[1]: done {\n  x\n}\n//"),
        lambda log: log.replace("\n  func.func", "\n[INFO] busy\n  func.func", 3),
        lambda log: log.replace("\n", "  \n"),
    ],
    ids=[
        "crlf",
        "crcrlf",
        "bom",
        "no-newline",
        "no-blanks",
        "prefix",
        "between",
        "within",
        "padded",
    ],
)
def test_logs_as_people_save_them(damage, full_log, open_log):
    run = open_log(damage(full_log), "日志 1.txt")
    assert (run.status, run.notes) == ("ok", ())
    assert story(run) == story(open_log(full_log))


@pytest.mark.parametrize(
    "stamp",
    [
        "2026-01-09T23:59:{s:02}.{n}Z ",
        "2026-01-09T23:59:{s:02}.000000Z 01{stream} ",
        "[2026-01-09T23:59:{s:02}.120Z] ",
        "23:59:{s:02}  ",
        "[stderr] ",
        "{month} {s:2} 23:59:00 ",
        "[{n:4}.5] ",
        "build\tRun tests\t23:59:{s:02}\t",
    ],
)
def test_time_stamps_are_taken_off(stamp, full_log, open_log):
    lines = ("noise " + full_log + "k.mlir:3:1: error: late\n").splitlines()
    log = "\ufeff" + "".join(
        (
            stamp.format(n=n, s=n % 60, stream="OE"[n % 2], month=["Jan", "Feb"][n > 9])
            + line
        ).rstrip()
        + "\r\n"
        for n, line in enumerate(lines)
    )
    run = open_log(log, "ci.log")
    assert story(run) == story(open_log(full_log))
    assert (run.source.name, run.message, run.notes) == ("ci.log", "late", ())
    assert run.problems[0].line == 3
    assert "time stamp" in open_log(log + "0:0 }\n", "odd.log").notes[-1]


def test_a_damaged_header_is_reported(full_log, open_log):
    run = open_log(full_log.replace("After SymbolDCE", "After\nSymbolDCE"))
    assert run.notes == ("Dumps left out as their headers are damaged: 1.",)


def test_blocks_smaller_than_a_dump(full_log, open_log, monkeypatch):
    expected = story(open_log(full_log))
    monkeypatch.setattr(_scanner, "BLOCK_BYTES", 37)
    assert story(open_log(full_log)) == expected


def test_a_dump_past_the_limit_is_refused(full_log, open_log, monkeypatch):
    monkeypatch.setattr(_scanner, "BLOCK_BYTES", 64)
    monkeypatch.setattr(_scanner, "MAX_DUMP_BYTES", 500)
    with pytest.raises(InputError, match="larger than the limit"):
        open_log(full_log)


@given(st.data())
def test_a_cut_log_shows_only_whole_stages(full_log, open_log, data):
    whole = {row[3] for row in story(open_log(full_log))}
    try:
        run = open_log(full_log[: data.draw(st.integers(0, len(full_log)))], "cut.log")
    except InputError:
        return
    assert {row[3] for row in story(run)} <= whole


@given(st.data())
def test_any_log_gives_stages_or_a_clear_error(log_of, open_log, data):
    if not hasattr(log_of, "lines"):
        log_of.lines = (log_of(BEFORE, AFTER) + log_of(BEFORE, SCOPE)).encode()
    lines = log_of.lines.splitlines(keepends=True)
    runs = st.builds(
        lambda at, n: b"".join(lines[at : at + n]),
        st.integers(0, len(lines)),
        st.integers(1, 40),
    )
    try:
        run = open_log(b"".join(data.draw(st.lists(runs | st.binary(), max_size=12))))
    except InputError:
        return
    assert [stage.index for stage in run.stages] == list(range(len(run.stages)))
    assert all(len(c) == len(story(run)) for c in count_ops(run, task=Task()).values())


@pytest.mark.parametrize("ending", ["\n\n\n", "Killed\n$ \n"])
@pytest.mark.parametrize(
    "line",
    ["module attributes {a.b = 1}", "func.func @first(%arg0: in", 'func.func @"a'],
)
def test_a_dump_cut_in_its_first_line_is_no_change(line, ending, log_of, open_log):
    header = "// -----// IR Dump After P (p) //----- //\n"
    run = open_log(log_of(AFTER) + header + line + ending)
    assert (run.stages[-1].pass_name, run.stages[-1].changed) == ("p", False)
    assert any("cut short" in note for note in run.notes)


def test_a_log_that_ends_inside_a_pass_names_it(full_log, open_log):
    run = open_log(full_log[: full_log.index("// -----// IR Dump After SymbolDCE")])
    assert (run.status, run.failed_pass) == ("failed", "symbol-dce")
    assert "hung, or the log was cut" in run.message


def test_an_error_after_before_dumps_is_pinned_on_the_last(log_of, open_log):
    log = log_of(BEFORE).partition("// -----// IR Dump Before LowerAffine")[0]
    run = open_log(log + "k.mlir:3:1: error: still in use\n")
    assert (run.status, run.failed_pass) == ("failed", "symbol-dce")
    assert "taken to have failed" in run.notes[-1]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("After CSE (cse) //----- //", ("cse", False, "")),
        ("After CSE //----- //", ("CSE", False, "")),
        ("After CSE ***", ("CSE", False, "")),
        ("After CSE Failed ***", ("CSE", True, "")),
        (
            "After (anonymous namespace)::P () //----- //",
            ("(anonymous namespace)::P", False, ""),
        ),
        ("After P Failed (p) ('func.func' operation: @f) //----- //", ("p", True, "f")),
        (
            "After P Failed: p{a=(1) b} ('util.func' operation: @f$a) //----- //",
            ("p", True, "f$a"),
        ),
        (
            "Before C (c) ('tt.func' operation: @div__(1, 2)c_8_) //----- //",
            ("c", False, "div__(1, 2)c_8_"),
        ),
        ("Before a::P: p ('builtin.module' operation) //----- //", ("p", False, "")),
        (
            "After P (p) ('func.func' operation: @\"\\E4\\B8\\AD b\") //----- //",
            ("p", False, "中 b"),
        ),
    ],
)
def test_header_styles(line, expected):
    header = parse_header(f" IR Dump {line}\n".encode())
    assert (header.pass_name, header.failed, header.function) == expected


def test_nested_modules_are_put_back(run_tool, open_log, cases):
    inner = (cases / "two_functions.mlir").read_text().partition("\n")
    source = f"{inner[0]}\nmodule {{\nmodule {{\n{inner[2]}}}\n}}\n".encode()
    passes = (
        "builtin.module(cse,builtin.module(symbol-dce,func.func(canonicalize)),cse)"
    )
    flags = (f"--pass-pipeline={passes}", "--mlir-disable-threading", BEFORE, AFTER)
    parts, whole = (
        open_log(run_tool("iree-opt", *flags, *more, stdin=source).stderr, f"{n}.log")
        for n, more in enumerate([(), (SCOPE,)])
    )
    assert [s.changed for s in parts.stages] == [s.changed for s in whole.stages]
    assert story(parts)[-2][3] == story(whole)[-2][3]


@pytest.mark.parametrize("flags", [(BEFORE, AFTER), (AFTER,)], ids=" ".join)
@pytest.mark.parametrize(
    ("names", "ops"), [(("@a", "@b"), ("muli", "xori")), (("", ""), ("muli", "muli"))]
)
def test_namesakes_in_nested_modules(flags, names, ops, run_tool, open_log):
    modules = (
        f"""module {name} {{
          func.func @f(%x: i32, %y: i32) -> i32 {{
            %zero = arith.constant 0 : i32
            %0 = arith.{op} %x, %y : i32
            %1 = arith.{op} %x, %y : i32
            %2 = arith.{op} %0, %zero : i32
            %3 = arith.addi %1, %2 : i32
            return %3 : i32
          }}
          func.func private @unused()
        }}"""
        for name, op in zip(names, ops, strict=True)
    )
    source = f"module {{ {' '.join(modules)} }}".encode()
    inner = "builtin.module(symbol-dce,func.func(cse,canonicalize))"
    passes = f"--pass-pipeline=builtin.module(strip-debuginfo,{inner},cse)"
    flags = (passes, "--mlir-disable-threading", *flags)
    parts, whole = (
        open_log(run_tool("iree-opt", *flags, *more, stdin=source).stderr, f"{n}.log")
        for n, more in enumerate([(), (SCOPE,)])
    )
    assert [row[2:] for row in story(parts)] == [row[2:] for row in story(whole)]
    assert count_ops(parts, task=Task()) == count_ops(whole, task=Task())
    ours, theirs = (stages_changing(run, "f", task=Task()) for run in (parts, whole))
    assert ours == theirs
    assert any("more than one" in note for note in parts.notes) == (BEFORE not in flags)


@pytest.mark.parametrize("flags", [(BEFORE, AFTER), (AFTER,)], ids=" ".join)
def test_a_nested_module_that_loses_its_first_symbol(flags, run_tool, open_log):
    source = b"""module {
      module { func.func private @dead()  func.func @f() { return } }
      module { func.func private @dead() }
      func.func @top() { return }
    }"""
    passes = "--pass-pipeline=builtin.module(cse,builtin.module(symbol-dce,cse),cse)"
    flags = (passes, "--mlir-disable-threading", *flags)
    parts, whole = (
        open_log(run_tool("iree-opt", *flags, *more, stdin=source).stderr, f"{n}.log")
        for n, more in enumerate([(), (SCOPE,)])
    )
    assert story(parts) == story(whole)


def test_namesakes_are_told_apart_by_the_symbols_that_they_use(run_tool, open_log):
    initializers = (
        f"""util.global private mutable @g{n} : i32
        util.initializer {{
          %0 = arith.constant 7 : i32
          %1 = arith.addi %0, %0 : i32
          %2 = arith.muli %1, %0 : i32
          util.global.store %2, @g{n} : i32
          util.return
        }}"""
        for n in range(2)
    )
    inner = "util.initializer(canonicalize,cse)"
    passes = f"--pass-pipeline=builtin.module(strip-debuginfo,{inner},cse)"
    flags = (passes, "--mlir-disable-threading", AFTER)
    source = "\n".join(initializers).encode()
    parts, whole = (
        open_log(run_tool("iree-opt", *flags, *more, stdin=source).stderr, f"{n}.log")
        for n, more in enumerate([(), (SCOPE,)])
    )
    assert [row[2:] for row in story(parts)] == [row[2:] for row in story(whole)]


def test_modules_nested_deeper_than_python_recurses(open_log):
    def nest(op, first=0):
        heads = [*(f"module @m{n} {{" for n in range(first, 1100)), "func.func @f() {"]
        opening = [" " * depth + head for depth, head in enumerate([*heads, op])]
        closing = [" " * depth + "}" for depth in reversed(range(len(heads)))]
        return "\n".join([*opening, *closing, ""])

    dumps = [nest("a.x"), "func.func @f() {\n a.y\n}\n", nest("a.y")]
    dumps += [nest("a.z", first=1), nest("a.z")]
    header = "// -----// IR Dump After P (p) //----- //\n"
    run = open_log("".join(header + dump for dump in dumps))
    assert [stage.changed for stage in run.stages] == [True, True, False, True, False]


def test_text_that_is_not_ascii(log_of, open_log):
    log = log_of(AFTER, LOCATIONS)
    ours = open_log(log.replace("@first", '@"第一"').replace("two_", "两个"), "zh.log")
    theirs = story(open_log(log))
    assert [row[2] for row in story(ours)] == [row[2] for row in theirs]
    assert [row[3].replace('"第一"', "first") for row in story(ours)] == [
        row[3] for row in theirs
    ]


def test_a_dump_of_one_part_does_not_reread_the_module(open_log, monkeypatch):
    def around(head, body):
        return f"{head} {{\n{textwrap.indent(body, '  ')}}}\n"

    def part(n, op):
        inner = around("builtin.module", around(f"func.func @f{n}()", f"{op}\n"))
        return around("hal.executable.variant public @same_name", inner)

    parts = (around(f"hal.executable @e{n}", part(n, "a.old")) for n in range(50))
    dumps = [around("module", "".join(parts))]
    for n in range(50):
        dumps += [around(f"func.func @f{n}()", "b.new\n"), part(n, "b.new")]
    reads = mock.Mock(wraps=_module_states.ModuleTree)
    monkeypatch.setattr(_module_states, "ModuleTree", reads)
    header = "// -----// IR Dump After P (p) //----- //\n"
    run = open_log("".join(header + dump for dump in dumps))
    assert [stage.changed for stage in run.stages] == [True] + [True, False] * 50
    assert reads.call_count == 1
    assert count_ops(run, task=Task())["b"][::2] == list(range(51))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no 'IR Dump' header"),
        ("// -----// IR Dump After CSE (cse) //----- //\n".encode("utf-16"), "UTF-8"),
        (b"k.mlir:3:1: error: expected type\n", "it says: expected type"),
        (
            b"12:00 // -----// IR Dump After X //----- //\nlater module {\n",
            "prefix",
        ),
    ],
)
def test_what_is_no_log_is_refused(content, message, open_log):
    with pytest.raises(InputError, match=message):
        open_log(content)


def test_a_rewritten_log_is_not_misread(full_log, open_log):
    run = pickle.loads(pickle.dumps(open_log(full_log)))
    run.source.write_text("\n" + full_log)
    with pytest.raises(InputError, match="has changed since it was opened"):
        run.text(1)


def test_a_log_is_known_after_megabytes_of_other_output(full_log, tmp_path):
    path = tmp_path / "build.mlir"
    path.write_text("building\n" * 300_000 + full_log)
    assert is_dump(path)


def test_one_saved_stage_is_a_source_file(full_log, tmp_path):
    path = tmp_path / "stage.mlir"
    path.write_text(full_log[: full_log.index("// -----// IR Dump After")])
    assert not is_dump(path)
    path.write_text(full_log)
    assert is_dump(path)


@pytest.mark.parametrize(
    ("ending", "status", "kept"),
    [
        ("[ERROR] Cannot find hivmc-a5 under $PATH \n", "stopped", "arith.muli"),
        ('loc("k.mlir":1:1): error: ub overflow\n', "failed", "arith.divsi"),
    ],
)
def test_retries_are_folded(ending, status, kept, full_log, open_log):
    split = full_log.index("// -----// IR Dump After")
    retry = full_log[:split] + full_log[split:].replace("arith.muli", "arith.divsi")
    run = open_log(full_log + ending + (retry + ending) * 2, "retries.log")
    assert run.status == status
    assert len(run.stages) == len(open_log(full_log).stages)
    assert kept in run.text(-1)
    assert len(run.notes) == 1


LINES = [
    "#map = affine_map<(d0) -> (d0)>",
    "#map1 = #a.b<#map> ",
    "!t = !a.t<#map1>",
    '#loc = loc("a.mlir":1:2)',
    "module {",
    '  a.op "转储" ',
    "  %0 = a.op #map1 : !t loc(#loc)",
    '  a.op "#map", #map  ',
    "[INFO] #map = other output",
    "",
    "}",
]


@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n"]))
def test_a_dump_is_tidied_line_by_line(lines, line_end):
    dump = "".join(line + line_end for line in lines).encode()
    shown = "".join(f"{line.rstrip()}\n" for line in lines if line[:1] != "[")
    assert dump_text(dump) == shown
    aliases, rest = split_aliases(shown)
    assert set(aliases) == {line.split()[0] for line in lines if line[:1] in ("#", "!")}
    assert rest.split() == [
        word
        for line in lines
        if line[:1] not in ("#", "!", "[")
        for word in line.split()
    ]
