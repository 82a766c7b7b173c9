"""``python -m benchmarks.census CHECKOUT...``: how many public operators build and run.

Each vector operator for the 910B, 910_93 or 310B is built on both sides, tiled for its
own tiling tests, and run against a reference if there is one: a case of
operator_cases.toml, its own golden.py, or the built-in op of its name. With
``--cube`` it takes the operators that use the cube unit, and cube_cases.toml.
"""

import argparse
import json
import math
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.tiling_tests import TilingTest, tiling_tests
from opscope.ascendc import resolve, source_keys
from opscope.ascendc.cpu import (
    Host,
    Invocation,
    MissingNameError,
    OperatorTiling,
    bind,
    build_host,
    build_kernel,
    tile,
    variant_source,
)
from opscope.base import (
    InputError,
    OpscopeError,
    Settings,
    Task,
    read_text,
    resource_path,
    scratch_folder,
)
from opscope.case import Case
from opscope.check import check
from opscope.cpp import SourceCache, read_source
from opscope.golden import suggested_reference
from opscope.socs import DATA_TYPES
from opscope.tensors import generated_spec

_SETTINGS = Settings(time_limit=30)
_CASES = tomllib.loads(read_text(Path(__file__).with_name("operator_cases.toml")))
_CUBE_CASES = tomllib.loads(read_text(Path(__file__).with_name("cube_cases.toml")))
_BUILT_IN = tomllib.loads(read_text(resource_path("ascendc", "references.toml")))
_NOT_VECTOR = re.compile(r"\bMatmul\w*\s*<|\bMmad\b|REGIST_MATMUL|\bHccl\b|[cC]atlass")
_TOLERANCES = {"float16": 4e-3, "bfloat16": 2e-2}  # and 1e-4 for the others
_MAX_ELEMENTS = 1 << 20


@dataclass
class Row:
    folder: str
    built: bool = False
    missing: str = ""
    error: str = ""
    keys: Counter[str] = field(default_factory=Counter)
    verified: str = ""  # against what
    matched: int = 0  # calls
    is_elementwise: bool = True
    hazards: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def _text(folder: Path) -> str:
    files = (f for f in folder.rglob("*.[ch]*") if not re.search("arch35|_apt", str(f)))
    return re.sub(r"//.*|/\*[\s\S]*?\*/", "", "".join(map(read_source, files)))


def operators(root: Path, cube: bool = False) -> Iterator[Path]:
    for folder in sorted(kernel.parent for kernel in root.rglob("op_kernel")):
        if {"tests", "build_out", "scripts", "mc2"} & {*folder.relative_to(root).parts}:
            continue
        declares = re.search(
            r'AddConfig\(\s*"ascend(910b|310b|910_93)"', _text(folder / "op_host")
        )
        kernel = _text(folder / "op_kernel")
        if (
            declares
            and "__global__" in kernel
            and cube == bool(_NOT_VECTOR.search(kernel))
        ):
            yield folder


def _for(host: Host, **choices: Any) -> Host:
    source = replace(host.source, case=host.source.case.changed(**choices))
    platform = replace(
        host.platform,
        cores=choices.get("cores", host.platform.cores),
        ub_bytes=choices.get("ub_bytes", host.platform.ub_bytes),
    )
    return replace(host, source=source, platform=platform)


def _any_key(host: Host, task: Task) -> OperatorTiling:
    call = Invocation(host.definition, (), ())
    source = variant_source(host.source, call)
    keys = source_keys(source, SourceCache(), task)
    return OperatorTiling(call, source, keys, keys.keys[0].value if keys.keys else 0, 1)


def _key_of(host: Host, test: TilingTest, task: Task) -> int:
    """A test calls tiling directly, so what it gives need not fit the OpDef."""
    try:
        return tile(host, bind(host, task=task), task=task).key
    except InputError:
        change, known = msgspec.structs.replace, host.definition
        attributes = zip(known.attributes, test.types, strict=False)
        loose = change(
            known,
            inputs=tuple(change(p, dtypes=(), optional=True) for p in known.inputs),
            outputs=tuple(
                change(
                    p,
                    dtypes=(),
                    virtual=not any(n.startswith(p.name) for n in test.tensors),
                )
                for p in known.outputs
            ),
            attributes=tuple(change(a, type=kind) for a, kind in attributes),
        )
        host = replace(host, definition=loose)
        return tile(host, bind(host, task=task), task=task).key


def _agreeing(host: Host, row: Row, task: Task) -> Iterator[TilingTest]:
    for test in tiling_tests(host.source.folder, host.definition):
        outcome = "unread"
        if test:
            choices = {
                k: v
                for k, v in asdict(test).items()
                if k not in ("name", "key", "types")
            }
            try:
                own = _for(host, **choices)
                key = _key_of(own, test, task)
                outcome = "agree" if key == test.key else "differ"
                said = f"key {key} for {test.key}"
            except OpscopeError as error:
                outcome, said = "refused", str(error)
            if outcome == "agree":
                yield test
            else:
                row.remarks.append(f"{test.name}: {said}")
        row.keys[outcome] += 1


def _size(test: TilingTest) -> int:
    return sum(
        math.prod(spec[1])
        for spec in map(generated_spec, test.tensors.values())
        if spec
    )


def _choices(listed: dict[str, Any], scratch: Path) -> dict[str, Any]:
    names: dict[str, Any] = {"np": np, "rng": np.random.default_rng(0)}
    tensors = {}
    for name, spec in listed["tensors"].items():
        dtype, is_computed, text = spec.partition(": ")
        tensors[name] = spec
        if is_computed:
            names[name] = np.asarray(eval(text, names)).astype(dtype)
            np.save(file := scratch / f"{name}.npy", names[name])
            tensors[name] = str(file)
    expect = dict(listed.get("expect", {}))
    for name, text in reversed(listed.get("where", {}).items()):
        expect = {y: re.sub(rf"\b{name}\b", f"({text})", e) for y, e in expect.items()}
    return {
        "tensors": tensors,
        "expect": expect,
        "attributes": {
            k: json.dumps(v) for k, v in listed.get("attributes", {}).items()
        },
        **{key: listed[key] for key in ("rtol", "atol", "soc") if key in listed},
    }


def _trials(
    host: Host, tests: list[TilingTest], scratch: Path, task: Task
) -> Iterator[tuple[str, Case]]:
    folder, name = host.source.folder, host.definition.name
    case, script = Case(folder), folder / "tests" / "assets" / "golden.py"
    for listed in (_CUBE_CASES | _CASES).get(name, ()):
        own = {"golden_script": script} if "expect" not in listed else {}
        names = {x.name for x in (*host.definition.inputs, *host.definition.outputs)}
        # Two operators may share a name.
        fits = all(
            n.removesuffix(":out") in names
            or n.rstrip("0123456789") in names
            or n[:-1] in names
            for n in listed["tensors"]
        )
        if fits and (not own or script.is_file()):
            kind = "elementwise" if listed.get("elementwise") else "other"
            choices = _choices(listed, scratch) | own
            yield f"{kind}: {'its golden' if own else 'NumPy'}", case.changed(**choices)
    if name in _CUBE_CASES:
        return
    first = host.definition.inputs[:1]
    if first and DATA_TYPES["DT_FLOAT"] in first[0].dtypes:
        case = case.changed(tensors={first[0].name: "float32[37,1001]"})
    try:
        expect = suggested_reference(
            bind(_for(host, tensors=case.golden_options.tensors), task=task)
        )
    except OpscopeError:
        expect = {}
    kind = "other" if re.sub(r"V\d$", "", name) in _BUILT_IN["other"] else "elementwise"
    for distribution in ("auto", "unit", "positive", "above-one") * bool(expect):
        yield (
            f"{kind}: NumPy",
            case.changed(expect=expect, distributions=(distribution,) * 8),
        )
    small = sorted(
        (test for test in tests if 0 < _size(test) < _MAX_ELEMENTS), key=_size
    )
    for test in small[-1:] * script.is_file():
        choices = {"tensors": test.tensors, "attributes": test.attributes}
        kind = "other" if name in _CASES else "elementwise"
        yield (
            f"{kind}: its golden",
            Case(folder).changed(golden_script=script, **choices),
        )


def _verify(
    host: Host, tests: list[TilingTest], scratch: Path, row: Row, task: Task
) -> None:
    needed = len(_CUBE_CASES.get(host.definition.name, ())) or 1
    for against, case in _trials(host, tests, scratch, task):
        specs = case.golden_options.tensors.values()
        dtypes = (
            s.partition("[")[0] if "[" in s else np.load(s).dtype.name for s in specs
        )
        tolerance = max(
            [_TOLERANCES.get(dtype, 1e-4) for dtype in dtypes], default=4e-3
        )
        limits = (
            {"rtol": tolerance, "atol": tolerance}
            if not case.criteria.is_custom
            else {}
        )
        try:
            result = check(case.changed(**limits), settings=_SETTINGS, task=task)
        except OpscopeError as error:
            row.remarks.append(str(error))
            continue
        row.built |= bool(result.run and not result.run.tiling.missing_key)
        found = [f"{hazard.kind}: {hazard.summary}" for hazard in result.hazards]
        row.hazards = row.hazards * bool(row.matched) + found
        judged = [result.outputs[at] for at in result.golden.given if result.outputs]
        if judged and all(output.comparison.passed for output in judged):
            row.matched += 1
            if row.matched < needed:
                continue
            kind, _, row.verified = against.partition(": ")
            row.is_elementwise = kind == "elementwise"
            return
        wrong = (
            f.summary for f in result.findings if f.kind in ("mismatch", "failure")
        )
        row.remarks.append(next(wrong, result.headline))


def survey(folder: Path) -> Row:
    row, task = Row(str(folder)), Task()
    try:
        host = build_host(
            resolve(Case(folder), runnable=True), settings=_SETTINGS, task=task
        )
        with scratch_folder() as scratch:
            _verify(host, list(_agreeing(host, row, task)), scratch, row, task)
        if not row.built:
            build_kernel(
                _any_key(host, task), host.structs, settings=_SETTINGS, task=task
            )
        row.built = True
    except OpscopeError as error:
        row.error = str(error)
        row.missing = error.name if isinstance(error, MissingNameError) else ""
    return row


def summary(rows: list[Row]) -> str:
    verified = [row for row in rows if row.verified]
    keys = sum((Counter(row.keys) for row in rows), Counter())
    missing = Counter(row.missing for row in rows if row.missing)
    others = sum(not row.is_elementwise for row in verified)
    hazardous = sum(bool(row.hazards) for row in verified)
    outcomes = ", ".join(f"{n} {what}" for what, n in keys.most_common())
    names = ", ".join(f"{name} ({n})" for name, n in missing.most_common(15))
    return (
        f"operators: {len(rows)}\n"
        f"built on both sides: {sum(row.built for row in rows)}\n"
        f"verified: {len(verified)}, of which {others} are not elementwise and "
        f"{hazardous} have hazards\n"
        f"keys of tiling tests: {outcomes}\n"
        f"commonest missing: {names}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument(
        "--rows", type=Path, help="write each operator's row there, as JSON"
    )
    parser.add_argument("--cube", action="store_true", help="not the vector operators")
    arguments = parser.parse_args()
    folders = [
        f
        for root in arguments.checkouts
        for f in operators(root.absolute(), arguments.cube)
    ]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        rows = list(pool.map(survey, folders))
    if arguments.rows:
        arguments.rows.write_text(json.dumps(list(map(vars, rows)), indent=1))
    print(summary(rows))


if __name__ == "__main__":
    main()
