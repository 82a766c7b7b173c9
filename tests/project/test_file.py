import shutil
import subprocess
import sys
import threading
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.base import InputError
from opscope.case import (
    Case,
    CompileOptions,
    Criteria,
    GoldenOptions,
    Launch,
    ReadOptions,
)
from opscope.project import (
    SavedCase,
    add_case,
    annotate_case,
    code_in,
    create_workspace,
    load_workspace,
    remove_case,
)

TEXT = """\
# Ours
version = 1

[[case]]
name = "a"  # keep me
kernel = "kernels/a.mlir"

# About b
[[case]]
name = "b"
golden = "g.npy"
actual = 'out\\a.bin'
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "opscope.toml"
    path.write_text(TEXT)
    return path


def cases_in(folder):
    check = Case(
        folder / "核 1.mlir",
        device="lab",
        compile_options=CompileOptions("ascend", "Ascend910B3", 20, timeout=9.5),
        golden_options=GoldenOptions("f", 3, (5, 7), ("", f"{folder}/in.npz:x")),
        launch=Launch((4, 2, 1), {5: 0.5}, {2: 4096}),
        criteria=Criteria(rtol=1e-3),
        all_stages=True,
        repeat=4,
    )
    options = ReadOptions("bf16", (2, 16), actual_layout="FRACTAL_NZ")
    pair = Case(folder / "out/a.bin", golden=folder / "g.npy", read_options=options)
    return SavedCase("check", check, "open", "第一行\nsecond"), SavedCase("pair", pair)


def test_a_colleague_sees_the_same_in_a_copy(tmp_path):
    mine, theirs = tmp_path / "mine", tmp_path / "their copy"
    path = create_workspace(mine / "opscope.toml").path
    for case in cases_in(mine):
        add_case(path, case)
    assert str(tmp_path) not in path.read_text()
    shutil.copytree(mine, theirs)
    assert load_workspace(theirs).cases == cases_in(theirs)


def test_an_edit_changes_nothing_else(file):
    stored = b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode()
    file.write_bytes(stored)
    b = annotate_case(file, "b", status="fixed").cases[1]
    assert file.read_bytes() == stored + b'status = "fixed"\r\n'
    assert b.request.source == file.parent / "out/a.bin"
    annotate_case(file, "b", status="")
    assert file.read_bytes() == stored


def test_names_stay_unique_and_only_the_named_case_goes(file):
    first = load_workspace(file).cases[0]
    add_case(file, first)
    add_case(file, first)
    assert [c.name for c in remove_case(file, "a 2").cases] == ["a", "b", "a 3"]
    assert file.read_text().startswith(TEXT)


def test_the_comment_above_a_case_stays_with_it(file):
    annotate_case(file, "a", notes="seen")
    assert '\n# About b\n[[case]]\nname = "b"' in file.read_text()
    remove_case(file, "a")
    assert '# About b\n[[case]]\nname = "b"' in file.read_text()
    file.write_text(file.read_text() + "# [[case]]")
    assert remove_case(file, "b").cases == ()
    assert file.read_text().endswith("# [[case]]\n")


@settings(max_examples=60)
@given(st.text(st.sampled_from("\"'\\\n\r\t\x1b\x7f #=[]é算\u2028"), max_size=12))
def test_any_notes_come_back(file, notes):
    assert annotate_case(file, "a", notes=notes).cases[0].notes == notes


def test_edits_from_several_threads_all_arrive(file):
    case = load_workspace(file).cases[0]
    threads = [threading.Thread(target=add_case, args=(file, case)) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(load_workspace(file).cases) == 8


def test_a_newer_format_is_refused_untouched(file):
    case = load_workspace(file).cases[0]
    file.write_text(newer := TEXT.replace("version = 1", "version = 2"))
    for edit in (
        lambda: create_workspace(file),
        lambda: add_case(file, case),
        lambda: annotate_case(file, "a", notes="x"),
        lambda: remove_case(file, "a"),
    ):
        with pytest.raises(InputError, match="format version 2"):
            edit()
    assert file.read_text() == newer


@pytest.mark.parametrize(
    ("addition", "line", "words"),
    [
        ("rtol = -1", 9, "rtol must be a number of at least 0"),
        ("shape = [2, 'x']", 9, "item 2 of shape must be a whole number"),
        ("standrad = 'x'", 9, "unknown key standrad"),
        ("notes = ", 13, "not valid TOML"),
        ("[[case]]\nname = 'a'\nkernel = 'k'", 13, "same name"),
        ("[[case]]\ngolden = 'g'", 13, "needs either kernel"),
        ("[[case]]\nkernel = 'k'\ncommand = 'make'", 13, "unknown key command"),
        ("[[case]]\nkernel = 'k'\nscript = 'g.py'", 13, "unknown key script"),
        ("[[case]]\nkernel = 'k'\ngrid = [999, 999, 1]", 13, "a grid must have"),
    ],
)
def test_a_mistake_is_placed_and_named(file, addition, line, words):
    file.write_text(TEXT + addition + "\n")
    with pytest.raises(InputError, match=words) as caught:
        load_workspace(file)
    assert (caught.value.path, caught.value.line) == (file, line)


def test_the_whole_case_is_kept_with_its_code(file):
    folder = file.parent
    request = Case(folder / "k.mlir").changed(
        flags=("--load-pass-plugin=x.so",),
        golden_script=folder / "golden.py",
        expect={"y": "np.sqrt(x) / 2", "z": f"{folder}/z.npz:a"},
        tensors={"x": "float16[3,5]", "w": f"{folder}/w.npy", "out": "x"},
        defines={"N": "4"},
        include_dirs=(folder / "inc",),
    )
    case = SavedCase("k", request)
    assert add_case(file, case).cases[-1] == case
    assert str(folder) not in file.read_text()
    assert code_in(request) == ("compiler flags", "a golden script", "an expression")
    names = ["k.mlir", "inc", "w.npy", "golden.py", "z.npz:a"]
    assert [path.name for path in case.paths] == names


KEYS = "name kernel golden actual dims inputs grid scalars shape rtol repeat notes"
VALUES = "1 -1 nan true 'x' '' [] [1] ['a'] [[1]] {} {1=2} {a=1} {'²'=1} 2026-01-01"


@settings(max_examples=200)
@given(
    st.sampled_from(["kernel = 'k'", "golden = 'g'\nactual = 'a'", ""]),
    st.dictionaries(st.sampled_from(KEYS.split()), st.sampled_from(VALUES.split())),
)
def test_any_table_gives_a_case_or_a_clear_error(file, start, table):
    lines = [f"{key} = {value}" for key, value in list(table.items())[:2]]
    file.write_text("\n".join(["version = 1", "[[case]]", start, *lines]))
    try:
        (case,) = load_workspace(file).cases
    except InputError as error:
        place = error.path, bool(error.line)
        assert place == (file, True)
    else:
        assert case.name
        assert all(path.is_absolute() for path in case.paths)


KILLED_SAVE = """
import os, sys
from pathlib import Path
from opscope.project import annotate_case
annotate_case(Path(sys.argv[1]), "a", notes="saved")
os.fsync = lambda _: os.kill(os.getpid(), 9)
annotate_case(Path(sys.argv[1]), "a", notes="never finished")
"""


def test_a_kill_in_the_middle_of_a_save_keeps_what_was_saved(file):
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, file]).returncode == -9
    assert tomllib.loads(file.read_text())["case"][0]["notes"] == "saved"
    assert annotate_case(file, "b", status="open").cases[0].notes == "saved"
