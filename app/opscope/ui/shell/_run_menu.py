"""The Run, Tools and Help menus: commands that act on the current tab's subject."""

import functools
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog

from opscope.base import InputError
from opscope.case import MAX_REPEATS, Criteria
from opscope.ui.model import CodeSubject, KernelSubject, PythonSubject, Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.views import VIEWS, load

_NO_KERNEL = (
    "Open a kernel first: an operator's folder, a Python or MLIR file, or an example."
)
_NO_COMPILED = "Open an MLIR kernel, a Triton script or a PyTorch module first."
_NO_OPERATOR = (
    "Open an Ascend C kernel first: a .cpp with a __global__ function, a .i, a built "
    ".json or .o, or an operator's folder."
)


class RunMenu(QObject):
    def __init__(self, services: Services, tabs: Tabs, nav: Navigator) -> None:
        super().__init__(tabs)
        self._services, self._tabs, self._nav = services, tabs, nav
        partial, add = functools.partial, services.commands.add
        on_kernel, show = (
            partial(partial, self._on_kernel),
            partial(partial, self._show),
        )
        # fmt: off
        add("Run", 0, "check.run", "&Check", self._check, "F5",
            "Run this on the device, and compare its outputs with the golden", "check")
        add("Run", 0, "compile", "C&ompile", self._compile, "F7",
            "Run the pipeline on this kernel and list its stages", "run")
        add("Run", 0, "check.repeat", "Check &N Times…", self._repeat, "Ctrl+F5",
            "Run the device many times on the same inputs, to expose races")
        add("Run", 0, "check.socs", "Check on &Two SoCs",
            lambda: self._show("socs", _NO_COMPILED).start(), "",
            "Check this on its SoC and on another, and see the results side by side")
        add("Run", 0, "sweep.run", "S&weep Sizes", self._sweep, "F9",
            "Hunt for the sizes at which this kernel fails, and shrink each failure")
        add("", 0, "check.stages", "Check with All Stages",
            partial(self._check_with, all_stages=True))
        add("", 0, "check.default", "Use the Default Standard",
            partial(self._check_with, criteria=Criteria()))
        add("", 0, "check.iree", "Check on IREE",
            partial(self._check_with, device="iree"))
        add("", 0, "python.setup", "Set Up Python", self._set_up_python)
        add("", 0, "check.trust", "Trust the Folder and Check", self._trust)
        add("", 0, "operator.inputs", "Inputs…", show("call", _NO_OPERATOR), "",
            "Choose the operator's inputs and attributes, and see its tiling")
        add("Run", 1, "golden.open", "&Inputs and Golden", self._inputs, "F6",
            "Choose the kernel's inputs, and see its golden and its NumPy script")
        add("Run", 1, "golden.value", "Open the &Value of This Line", self._value,
            "Shift+F6", "Plot what the line under the cursor computes in the golden")
        add("Run", 1, "simulate.launch", "&Launch Settings…",
            on_kernel("golden._launch_dialog:edit_launch"), "",
            "Set the grid, scalars and buffer sizes of a Triton or HIVM kernel")
        add("Run", 1, "view.lineage", "Show What This Line &Became", self._lineage, "",
            "Light up the ops of the line under the cursor, in every stage")
        add("Run", 2, "simulate.edited", "Check as the Selected &Stage", self._edited,
            "", "Simulate this editor's IR on the last check's inputs")
        add("Run", 2, "compile.reproducer", "Save &Reproducer…",
            on_kernel("pipeline._stage_actions:ask_for_reproducer"), "",
            "Save the failed pass's input, with the command that fails on it")
        add("Run", 2, "fusion.explain", "Explain Epilogue &Fusion", show("fusion"),
            "Ctrl+Shift+E", "Can the ops after each matmul be fused into it?")
        add("Run", 3, "keys", "Inspect Tiling &Keys", show("keys", _NO_OPERATOR), "F8",
            "List the tiling keys and kernel types of this Ascend C kernel")
        add("Run", 3, "build", "&Build", self._build, "Ctrl+B",
            "Run the build command from Settings", "run")
        add("Run", 3, "matmul.run", "Run &Matmul Suite", self._run_suite,
            "Ctrl+Shift+M", "Run every case of this suite")
        add("Run", 9, "cancel", "Cancel", services.jobs.cancel_all, "Shift+F5",
            "Stop all running jobs", "cancel")
        add("Tools", 0, "log.paste", "Explain the &Log on the Clipboard", nav.paste,
            "Ctrl+Shift+V", "Name the root cause of a pasted error, and the next step")
        add("Tools", 0, "accuracy.compare", "Compare Two &Tensor Files…",
            nav.compare_files, "Ctrl+Shift+C",
            "See where and why a device's output differs from its golden")
        add("Tools", 0, "triage.open", "Compare Two &Dump Folders",
            partial(nav.open_kind, "folders"), "",
            "Find the first op of a model whose inputs agree and whose output does not")
        add("Tools", 0, "matmul.open", "&Matmul Suites",
            partial(nav.open_kind, "matmul"), "",
            "Generate matmul tests over types, shapes and tile sizes")
        add("Help", 0, "help.welcome", "&Welcome and Examples",
            partial(nav.open_kind, "welcome"))
        # fmt: on
        for name, text, keys in (
            ("glossary", "&Glossary", "F1"),
            ("shortcuts", "&Keyboard Shortcuts", ""),
            ("about", "&About Opscope and Its Tools", ""),
        ):
            add(
                "Help",
                9,
                f"help.{name}",
                text,
                partial(nav.open_kind, "help", name),
                keys,
            )
        services.jobs.started.connect(self._update_cancel)
        services.jobs.changed.connect(self._update_cancel)
        self._update_cancel()

    def _tab(self) -> SubjectTab:
        if (tab := self._tabs.current()) is None:
            raise InputError(_NO_KERNEL)
        tab.bar.commit()
        return tab

    def _kernel(self) -> KernelSubject:
        tab = self._tab()
        if "check.run" not in tab.kind.commands or not isinstance(
            tab.subject, KernelSubject
        ):
            raise InputError(_NO_KERNEL)
        return tab.subject

    def _on_kernel(self, function: str) -> None:
        load(function)(self._kernel(), self._tabs)

    def _show(self, name: str, otherwise: str = _NO_KERNEL) -> Any:
        tab = self._tabs.current()
        if tab is None or tab.subject.kind not in VIEWS[name].kinds:
            raise InputError(otherwise)
        return tab.show_view(name)

    def _check(self) -> None:
        if not any(view.check() for view in self._tab().views()):
            self._kernel().check()

    def _sweep(self) -> None:
        self._kernel()
        self._show("sweep").start()

    def _check_with(self, **choices: object) -> None:
        self._kernel().change(**choices)
        self._kernel().check()

    def _trust(self) -> None:
        if isinstance(subject := self._kernel(), CodeSubject):
            subject.trust()
            subject.check()

    def _set_up_python(self) -> None:
        if isinstance(subject := self._kernel(), PythonSubject):
            subject.set_up()

    def _inputs(self) -> None:
        tab = self._tabs.current()
        self._show("call" if tab and "call" in tab.panes.pages else "inputs")

    def _compile(self) -> None:
        self._kernel().compile()

    def _repeat(self) -> None:
        before = self._kernel().case.repeat
        runs, accepted = QInputDialog.getInt(
            self._tabs,
            "Check N times",
            "Runs:",
            before if before > 1 else 10,
            1,
            MAX_REPEATS,
        )
        if accepted:
            self._check_with(repeat=runs)

    def _value(self) -> None:
        subject, view = self._kernel(), self._tab().editor
        if view is None or view.path != subject.path:
            raise InputError("Put the cursor on a line of an MLIR kernel first.")
        load("golden._values:open_line")(subject, view.editor.line())

    def _lineage(self) -> None:
        subject = self._kernel()
        if subject.run is None or subject.edited:
            subject.compile()
        subject.show("passes")
        self._tab().put_source_beside()

    def _edited(self) -> None:
        load("pipeline._stage_outputs:check_edited")(self._kernel(), self._tab().editor)

    def _build(self) -> None:
        self._show("keys", _NO_OPERATOR).build()

    def _run_suite(self) -> None:
        tab = self._tabs.current()
        own = tab and tab.subject.kind == "matmul"
        (self._show("suite") if own else self._nav.open_kind("matmul")).check()

    def _update_cancel(self) -> None:
        self._services.commands["cancel"].setEnabled(
            bool(self._services.jobs.running())
        )
