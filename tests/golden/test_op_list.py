"""docs/torch-ops.md is made from the table. To renew it, run this file."""

import textwrap
from pathlib import Path

from opscope.interpret import torch

PAGE = Path(__file__).parents[2] / "docs" / "torch-ops.md"
HEAD = """\
# Supported torch ops

The [golden](golden.md) runs these {count} ops, whether the dialect knows them or the
importer wrote them as `torch.operator`. `torch.aten.` and `torch.` are left out of the
names. The in-place form of each (`add_.Tensor`) runs too, as do constants, literals,
dense resources, `func.call`, `prim.If` and `prim.Loop`.

`python tests/golden/test_op_list.py` makes this page from the table of ops.
"""


def page():
    parts = [HEAD.format(count=len(torch.TABLE))]
    for family in torch.Family:
        names = sorted(
            f"`{name.removeprefix('torch.').removeprefix('aten.')}`"
            for name, entry in torch.TABLE.items()
            if entry.family is family
        )
        parts.append(f"## {family.value}\n\n{textwrap.fill(', '.join(names), 100)}\n")
    return "\n".join(parts)


def test_the_manual_lists_the_table():
    assert PAGE.read_text() == page()


if __name__ == "__main__":
    PAGE.write_text(page())
