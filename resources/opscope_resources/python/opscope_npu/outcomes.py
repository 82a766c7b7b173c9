"""A pytest plugin that reports each test, and fails one whose launch is wrong."""

from __future__ import annotations

import collections
from collections.abc import Generator
from typing import Any

import pytest

from .failures import describe
from .link import Link


class Outcomes:
    def __init__(self, link: Link, launches: Any) -> None:
        self._link, self._launches = link, launches
        self.counts: collections.Counter[str] = collections.Counter()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._launches:
            self._launches.test, self._launches.faults = nodeid, []
        self._link.send("test", name=nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        faults = self._launches.faults if self._launches and call.when == "call" else []
        if report.failed and not call.excinfo:  # such as a strict xfail that passed
            self._fail(report.nodeid, AssertionError(report.longreprtext))
        elif faults and report.passed:
            report.outcome, report.longrepr = "failed", "\n".join(faults)
        elif faults:
            report.sections.append(("Opscope", "\n".join(faults)))
        if call.when == "call" or not report.passed:
            self.counts[report.outcome] += 1

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        error = call.excinfo.value
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        self._fail(node.nodeid, error)

    def _fail(self, test: str, error: BaseException) -> None:
        self._link.send("failure", test=test, **describe(error, self._link.folder))


class OneProcess:
    """Workers of pytest-xdist would have no line to Opscope."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        config.option.numprocesses = 0
        yield
