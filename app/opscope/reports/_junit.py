"""JUnit XML, the test report that CI systems read."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from opscope.base import write_atomically
from opscope.tools.matmul import MatmulResult

_ELEMENTS = {
    "failed": "failure",
    "error": "error",
    "inconclusive": "error",
    "skipped": "skipped",
}
# XML 1.0 cannot hold these even escaped, and compilers print them (colour codes).
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class JUnitCase:
    """`failed` is a wrong result, `error` a case that could not be run."""

    name: str
    status: Literal["passed", "failed", "inconclusive", "error", "skipped"]
    message: str = ""
    seconds: float = 0.0
    details: str = ""
    classname: str = ""


def write_junit(path: Path, suite: str, cases: Iterable[JUnitCase]) -> None:
    cases = tuple(cases)
    counts = Counter(case.status for case in cases)
    totals = {
        "name": suite,
        "tests": str(len(cases)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"] + counts["inconclusive"]),
        "skipped": str(counts["skipped"]),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites")
    parent = ElementTree.SubElement(root, "testsuite", totals)
    for case in cases:
        element = ElementTree.SubElement(
            parent,
            "testcase",
            classname=case.classname or suite,
            name=case.name,
            time=f"{case.seconds:.3f}",
        )
        if tag := _ELEMENTS.get(case.status):
            ElementTree.SubElement(element, tag, message=case.message).text = (
                case.details or case.message
            )
        elif case.details:
            ElementTree.SubElement(element, "system-out").text = case.details
    ElementTree.indent(root)
    text = _FORBIDDEN.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    write_atomically(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode())


def matmul_junit_case(result: MatmulResult) -> JUnitCase:
    wrong = result.status == "mismatch"
    return JUnitCase(
        result.case.name,
        "passed" if result.passed else "failed" if wrong else "error",
        "" if result.passed else result.message,
        result.compile_seconds + result.run_seconds,
        details=f"on {result.device}, seed {result.case.seed}",
        classname=f"matmul.{result.case.types}",
    )
