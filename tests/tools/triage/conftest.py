import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def msprobe(tmp_path):
    """Dumps by mindstudio-probe 26.2 and PyTorch 2.13; see make_msprobe_dumps.py."""
    folder = tmp_path / "拷贝 dumps"
    with tarfile.open(Path(__file__).parent / "data" / "msprobe.tar.gz") as archive:
        # Debian 12's Python has no `filter` argument.
        archive.extraction_filter = lambda member, _: member
        archive.extractall(folder)
    return folder
