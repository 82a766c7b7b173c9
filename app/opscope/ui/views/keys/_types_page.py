"""Each key's kernel type: where it comes from, and which cores it runs on."""

import dataclasses

from PySide6.QtWidgets import QSplitter, QWidget

from opscope.ascendc import TilingKey, effective_type, refusal
from opscope.ascendc.cpu import OperatorTiling
from opscope.ascendc.keys._key_set import Typing
from opscope.check import Result
from opscope.ui.views._core_map import CoreMap
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection, sentence
from opscope.ui.views.keys._key_table import KERNEL_TYPE, KEY, KeyTable
from opscope.ui.widgets import Column, column, label, set_role, tooltip


class TypesPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        channel = tooltip("Which compiled code is kept: cube, vector, or both (mix).")
        self.table = KeyTable(
            session,
            [
                dataclasses.replace(
                    KEY, icon=lambda key: "error" if self._refusal(key) else "ok"
                ),
                dataclasses.replace(
                    KERNEL_TYPE,
                    value=lambda key: self._typing(key).label,
                    colour=lambda key: None if self._typing(key).declared else "muted",
                ),
                Column("From", lambda key: self._typing(key).origin),
                Column(
                    "Channel",
                    lambda key: (kind := self._typing(key).kind) and kind.channel,
                    help=channel,
                ),
            ],
        )
        self.heading = label(role="heading", wrap=True)
        self.origin = label(wrap=True)
        self.allowed = label(wrap=True)
        self.cores = CoreMap()
        detail = QWidget()
        detail.setLayout(
            column(self.heading, self.origin, self.allowed, self.cores, margin=6)
        )
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(detail)
        splitter.setSizes([540, 460])
        self.setLayout(column(splitter, margin=6))
        session.view.subject.answer_changed.connect(self._on_report_changed)

    def _launch_of(self, key: TilingKey) -> OperatorTiling | None:
        """That of the last check, if it ran this key on this SoC and still holds."""
        subject, report = self.session.view.subject, self.session.report
        result = subject.result if not subject.stale else None
        tiling = (
            result.run.tiling if isinstance(result, Result) and result.run else None
        )
        if not (tiling and tiling.built_as and report) or report.product:
            return None
        return (
            tiling
            if (tiling.key, tiling.source.soc) == (key.value, report.soc)
            else None
        )

    def _typing(self, key: TilingKey) -> Typing:
        launch = None if key.typing.declared else self._launch_of(key)
        return Typing(launch.built_as, "run") if launch else key.typing

    def show_report(self) -> None:
        self.table.set_rows(self.session.keyset.keys)

    def show_key(self) -> None:
        self.table.follow()
        key, report = self.session.key, self.session.report
        for part in (self.origin, self.allowed, self.cores):
            part.setVisible(key is not None)
        if not key or not report:
            self.heading.setText("")
            return
        typing, launch = self._typing(key), self._launch_of(key)
        kind = typing.kind
        self.heading.setText(
            f"{typing.label}: {kind.summary}" if kind else "Type unknown"
        )
        place = f" at {typing.place}" if typing.place else ""
        origins = {
            "template": f"Selected by the template group{place}.",
            "per-key macro": f"Set by KERNEL_TASK_TYPE{place}.",
            "default": f"Set by KERNEL_TASK_TYPE_DEFAULT{place}.",
            "binary": "Recorded for this key by the build.",
            "run": "Nothing declares a type. This is what the compiled kernel needs.",
            "estimate": "An estimate. Nothing here declares a type, so CANN goes by "
            "the compiled opcodes.",
        }
        evidence = (f"• {sentence(fact)}" for fact in typing.evidence)
        ran = [f"The last check ran {launch.summary}."] if launch else []
        self.origin.setText("\n".join([origins[typing.origin], *evidence, *ran]))
        reason = self._refusal(key)
        known_soc = not report.product or report.product.soc or report.kernel
        verdict = (
            f"Not allowed: {reason}." if reason else f"Allowed on {report.soc.name}."
        )
        runs_as = kind if report.product else effective_type(kind, report.soc)
        if runs_as and runs_as != kind:
            verdict = (
                f"No effect on {report.soc.name}, where it runs on {runs_as.summary}."
            )
        self.allowed.setText(verdict)
        self.allowed.setVisible(bool(known_soc))
        set_role(self.allowed, "error" if reason else "ok")
        self.cores.show_cores(
            report.soc,
            None if reason else runs_as,
            launch.block_dim if launch else None,
        )

    def _refusal(self, key: TilingKey) -> str:
        report, kind = self.session.report, key.typing.kind
        if not report or not kind or report.product:
            return ""
        refused = (
            p.message for p in report.keyset.problems if p.rule == "type-refused"
        )
        return refusal(kind, report.soc) or next(refused, "")
