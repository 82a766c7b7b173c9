"""``python -m benchmarks.cube_examples ASC_DEVKIT``: the documentation's cube examples.

Each one's own gen_data.py, main and verify_result.py are run, and in the place of its
launch, its kernel on the CPU.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from opscope.ascendc.cpu import entry_function, keys_of, operator_source, platform_of
from opscope.ascendc.cpu._compiler import toolkit_for
from opscope.ascendc.cpu._direct import launches
from opscope.ascendc.cpu._generated import defines
from opscope.ascendc.cpu._mirror import mirror
from opscope.ascendc.cpu._program import compile_unit
from opscope.base import OpscopeError, Settings, Task, read_text, scratch_folder
from opscope.case import Case
from opscope.cpp import HeaderSearch
from opscope.devices import Call, open_device
from opscope.sources._operator import read_operator

_SETTINGS, _SECONDS = Settings(time_limit=300), 300
_FOLDERS = "00_introduction", "03_basic_api", "04_advanced_api/00_matmul"
_KERNEL_CODE = re.compile(
    r"__aicore__|__global__|AscendC::(?!tiling)|Matmul(Config(Mode)?|(Shape|Batch|Func)Params)\b"
    r"|MatmulApiStatic|\bCFG_|using namespace matmul;"
)
_TOKEN = re.compile(
    r'^[ \t]*#(?:.*\\\n)*.*|"(?:[^"\\\n]|\\.)*"|namespace\s*\w*\s*\{|\};?|[{;]', re.M
)
_LAUNCH = re.compile(r"(\w+)\s*(?:<[^;{}]*?>)?\s*<<<([^,]*),[^;]*?>>>")
_MAIN = """
#undef main
int main(int count, char** words) {{
  opscope::node.chip = {{"", "", 2201, {0}, {1}, {2}, {3}, {{{4}}}}};
  return example_main(count, words);
}}
"""


def _declarations(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _TOKEN.finditer(text):
        word = token[0].strip()
        if word[0] != '"':
            opens = word == "{" or (depth > 0 and word.startswith("namespace"))
            depth = max(depth + opens - (word[0] == "}"), 0)
        if not depth and word[0] != '"':
            yield text[start : (start := token.end())]
    yield text[start:]


def _host_part(text: str) -> str:
    text = re.sub(r"//.*|/\*[\s\S]*?\*/", "", text)

    def launch(found: re.Match[str]) -> str:
        before = re.sub(r"<<<", "", text[: found.start()])
        entry = found[1] + launches(before + found[0], found[1])[0][0]
        return f"Launch{{{json.dumps(entry)}, {found[2]}}}"

    return "".join(
        "\n" + "\n".join(re.findall(r"^[ \t]*#.*", part, re.M)) + "\n"
        if _KERNEL_CODE.search(part) and not re.search(r"\bmain\(|Launch\{", part)
        else part
        for part in _declarations(_LAUNCH.sub(launch, text))
    )


def _host_program(case: Case, scratch: Path) -> Path:
    toolkit, source = toolkit_for("host", _SETTINGS, Task()), operator_source(case)
    *_, cubes, vectors, workspace, reserved, sizes = platform_of(source).request()
    unit = (
        read_text(Path(__file__).with_name("acl_stand_in.h"))
        + defines(
            {"__NPU_ARCH__": 2201, "ASC_ARCHITECTURES": 2201, "main": "example_main"}
            | source.defines
        )
        + '#include "0.h"\n'
        + _MAIN.format(cubes, vectors, workspace, reserved, str(sizes)[1:-1])
    )
    sources = mirror(case.source, HeaderSearch(case.source, (), ()), {}, _host_part)
    if not isinstance(
        built := compile_unit(toolkit, sources, unit, _SECONDS, Task()), Path
    ):
        raise built
    toolkit.link([built, "-Wl,--allow-multiple-definition"], scratch, _SECONDS, Task())
    return scratch / "program"


def _run_kernel(case: Case, scratch: Path) -> list[str]:
    """On the saved arguments, which it updates. Gives the hazards."""
    entry, blocks = (scratch / "launch").read_text().splitlines()
    case = case.changed(entry=entry, block_dim=int(blocks))
    source = operator_source(case)
    names = entry_function(source, keys_of(source, Task())).parameters
    files = {name: scratch / f"argument{at}" for at, name in enumerate(names)}
    numbers = {
        n: f.with_suffix(".txt").read_text() for n, f in files.items() if not f.exists()
    }
    tensors = {n: f"{f}.npy" for n, f in files.items() if n not in numbers}
    for name, file in tensors.items():
        np.save(file, np.fromfile(files[name], np.uint8))
    case = case.changed(tensors=tensors, expect=tensors, attributes=numbers)
    kernel = read_operator(case, _SETTINGS, Task())
    call = Call(tuple(map(np.load, tensors.values())), "", ())
    (run,) = open_device("ascendc", _SETTINGS).run(kernel, [call], task=Task()).results
    for name, output in zip(tensors, run.outputs, strict=False):
        output.tofile(files[name])
    return [hazard.summary for hazard in run.hazards]


def _script(folder: Path, name: str, scenario: str, scratch: Path) -> bool:
    """With the arguments that the example's README gives it."""
    line = re.search(rf"python3? \S*{name}([^#\n]*)", read_text(folder / "README.md"))
    words = re.sub(r"\$\{?SCENARIO\w*\}?", scenario, line[1] if line else "").split()
    command = [sys.executable, "-B", folder / "scripts" / name, *words]
    return not subprocess.run(
        command, cwd=scratch, capture_output=True, check=False
    ).returncode


def outcome(file: Path, scenario: str = "") -> tuple[str, str]:
    options = read_text(file.with_name("CMakeLists.txt"))
    macros = dict(re.findall(r'set\((?!CMAKE)(\w+) "?(\d+)"? CACHE', options))
    macros |= dict(re.findall(r"PRIVATE\s+(\w+)=(\d+)", options))
    if "SCENARIO_NUM" in options:
        scenario = macros["SCENARIO_NUM"] = scenario or macros.get("SCENARIO_NUM", "1")
    case = Case(file).changed(defines=macros)
    with scratch_folder() as scratch:
        try:
            program = _host_program(case, scratch)
            (scratch / "output").mkdir()
            if not _script(file.parent, "gen_data.py", scenario, scratch):
                return "not run", "its gen_data.py fails, perhaps for a missing package"
            subprocess.run([program], cwd=scratch, capture_output=True, check=False)
            hazards = _run_kernel(case, scratch)
        except (OpscopeError, OSError) as error:
            return "not run", str(error)
        subprocess.run([program], cwd=scratch, capture_output=True, check=False)
        is_right = _script(file.parent, "verify_result.py", scenario, scratch)
    words = "match" if is_right else "differ"
    return words + ", with hazards" * bool(hazards), "; ".join(hazards[:2])


def examples(root: Path) -> Iterator[Path]:
    for folder in _FOLDERS:
        for file in sorted((root / "examples/01_simd_cpp_api" / folder).rglob("*.asc")):
            is_cube = re.search(r"Matmul<|Mmad|MatmulImpl", read_text(file))
            if is_cube and "dav-2201" in read_text(file.with_name("CMakeLists.txt")):
                yield file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("only", nargs="*", metavar="NAME[:SCENARIO]")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for file in examples(arguments.checkout.absolute()):
        for asked in arguments.only or [file.stem]:
            name, _, scenario = asked.partition(":")
            if name == file.stem:
                verdict, detail = outcome(file, scenario)
                counts[verdict] += 1
                print(f"{asked}: {verdict}  {detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))


if __name__ == "__main__":
    main()
