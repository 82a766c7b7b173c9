"""Finding headers whose names assume CANN's installed tree.

There, operators lie side by side without an ``op_kernel`` level, so ``../sort/x.h``
means ``<repository>/<category>/sort/op_kernel/x.h`` in a checkout.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from opscope.cpp._dependencies import note_dependency

KERNEL_FOLDER = "op_kernel"

# The prelude replaces these, even where an include folder holds the real ones.
_STOOD_IN_FOR = ("kernel_operator.h", "template_argument.h")
_TOOLKIT = re.compile(
    r"(lib|adv_api|basic_api|simt_api|c_api|kernel_tiling|ascendc|acl|impl|utils/std|toolchain"
    r"|register|tiling|graph|exe_graph|platform|(op_common/)?log|util)/|kernel_\w+\.h$|(std\w+|limits|math)\.h$"
    r"|\w+$|matmul/tiling\.h$|(.*/)?(template_argument|kernel_operator)\.h$"
)
_SHARED_FOLDERS = """
common/inc common/inc/op_kernel common/include common/include/op_kernel
common/include/kernel common/op_kernel common utils/inc utils/inc/kernel
"""
_OPBASE_FOLDERS = ("pkg_inc/op_common", "include/op_common", "pkg_inc")
_LEVELS_ABOVE_OPERATOR = 3


def is_toolkit_header(name: str) -> bool:
    """Whether it comes with CANN or C++, and is known to declare no keys."""
    return bool(_TOOLKIT.match(name))


def operator_folder(file: Path) -> Path | None:
    """The folder above the nearest ``op_kernel`` or ``op_host``."""
    names = (KERNEL_FOLDER, "op_host")
    return next((p.parent for p in file.parents if p.name in names), None)


class HeaderSearch:
    """`folders` may be whole repositories; `plain` ones only hold headers."""

    def __init__(
        self, entry: Path, folders: Sequence[Path], plain: Sequence[Path] = ()
    ) -> None:
        self._plain = plain
        self._entry = entry
        self._given = tuple(folder.absolute() for folder in folders)
        self._operator = operator_folder(entry)
        self._real: dict[Path, Path] = {}
        self._found: dict[tuple[str, Path], Path | None] = {}

    def find(self, name: str, includer: Path) -> Path | None:
        key = (name, includer.parent)
        if key not in self._found:
            self._found[key] = None
            if not name.endswith(_STOOD_IN_FOR) or (includer.parent / name).is_file():
                files = filter(os.path.isfile, self._candidates(name, includer.parent))
                found = next(files, None)
                self._found[key] = found and Path(os.path.normpath(found))
                if not (found or is_toolkit_header(name)):
                    note_dependency(*self._possible_folders, *self._ancestors)
                    tried = self._candidates(name, includer.parent)
                    note_dependency(*(file.parent for file in tried))
        return self._found[key]

    def real(self, path: Path) -> Path:
        if path not in self._real:
            self._real[path] = path.resolve()
        return self._real[path]

    def _candidates(self, name: str, beside: Path) -> Iterator[Path]:
        name = name.replace("\\", "/")
        for folder in (beside, *self._folders):
            yield folder / name
        if is_toolkit_header(name):
            return
        parts = [p for p in name.split("/") if p not in ("", ".", "..", KERNEL_FOLDER)]
        if not parts:
            return
        # The includer may be a neighbour's header that names a file of its own.
        if own := operator_folder(beside / "_"):
            yield own.joinpath(KERNEL_FOLDER, *parts)
        for first in range(len(parts) - 1):
            for operator in self._operators(parts[first]):
                yield operator.joinpath(KERNEL_FOLDER, *parts[first + 1 :])
                yield operator.joinpath(*parts[first + 1 :])
        if parts[0] in ("common", "inc"):
            for folder in self._folders:
                yield folder.joinpath(*parts[1:])

    @cached_property
    def _ancestors(self) -> list[Path]:
        """The folders above the operator, nearest first, up to the repository's."""
        found: list[Path] = []
        folder = self._operator
        while folder and len(found) < _LEVELS_ABOVE_OPERATOR:
            if os.path.exists(folder / ".git") or folder == folder.parent:  # noqa: PTH110
                break
            found.append(folder := folder.parent)
            if os.path.isdir(folder / "common" / "inc"):  # noqa: PTH112
                break
        return found

    @cached_property
    def _folders(self) -> list[Path]:
        return list(filter(os.path.isdir, self._possible_folders))

    @cached_property
    def _possible_folders(self) -> list[Path]:
        folders = [*self._given, self._entry.parent, *self._plain]
        folders += (given / sub for given in self._given for sub in _OPBASE_FOLDERS)
        if self._operator:
            folders += (self._operator / KERNEL_FOLDER, self._operator)
        for above in self._ancestors:
            folders += (above / shared for shared in _SHARED_FOLDERS.split())
            for opbase in (above / "third_party" / "opbase", above.parent / "opbase"):
                folders += (opbase / sub for sub in _OPBASE_FOLDERS)
        return list(dict.fromkeys(folders))

    def _operators(self, name: str) -> Iterator[Path]:
        """The neighbouring folders of that name, nearest first."""
        folders = (folder / name for folder in self._neighbourhood)
        return filter(os.path.isdir, folders)

    @cached_property
    def _neighbourhood(self) -> list[Path]:
        found = []
        for depth, above in enumerate(self._ancestors):
            found += [above, *_subfolders(above)] if depth else [above]
        for given in self._given:
            found += [given, *_subfolders(given)]
        return list(dict.fromkeys(found))


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [e.name for e in entries if e.name[0] != "." and e.is_dir()]
    except OSError:
        return []
    return [folder / name for name in sorted(names)]
