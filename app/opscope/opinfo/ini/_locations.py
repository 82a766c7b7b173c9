"""What a file's place in an operator project says about it."""

import re
from collections.abc import Iterator
from pathlib import Path

_GENERATED_NAME = re.compile(r"aic-(.+)-ops-info\.ini")


def is_generated(path: Path) -> bool:
    return "autogen" in path.absolute().parts[-4:-1]


def is_tbe_file(path: Path) -> bool:
    """TBE projects keep one hand-written file per op, in a folder per SoC."""
    in_config = "op_info_cfg" in path.absolute().parts
    return in_config and not _GENERATED_NAME.fullmatch(path.name)


def socs_of(path: Path) -> tuple[str, ...]:
    """The short SoC name in an .ini's name or folder, if there is one."""
    if named := _GENERATED_NAME.search(path.name):
        return (named[1],)
    folder = path.absolute().parent
    return (folder.name,) if folder.parent.name in ("ai_core", "vector_core") else ()


def json_of(path: Path) -> Iterator[Path]:
    """The existing files that the converter may have made of an .ini."""
    places = [path.with_suffix(".json")]
    if is_generated(path):
        config = path.absolute().parents[1] / "op_kernel/tbe/op_info_cfg/ai_core"
        places += (config / soc / places[0].name for soc in socs_of(path))
    return filter(Path.is_file, places)
