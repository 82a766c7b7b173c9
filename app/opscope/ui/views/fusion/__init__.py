"""The epilogue-fusion panel."""

from opscope.ui.shell import Workbench


def install(workbench: Workbench) -> None:
    workbench.actions_.add(
        "fusion.explain",
        "Explain Epilogue &Fusion",
        lambda: _explain(workbench),
        shortcut="Ctrl+Shift+E",
        section=7,
        tip="Can the ops after each matmul be fused into it?",
    )


def _explain(workbench: Workbench) -> None:
    from opscope.ui.views.fusion._view import FusionView

    source = workbench.current_source()
    view = workbench.show_view(
        ("fusion", source.path), lambda: FusionView(workbench, source.path)
    )
    view.explain(source.text)
