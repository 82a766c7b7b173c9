"""How CANN would build a kernel: read from its source, and never run."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc import _kernel_types as types
from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.base import UnsupportedError

PLAN_CAVEAT = (
    "This plan comes from reading CANN's build scripts (asc-devkit, July 2026), not "
    "from a real build. Other releases differ."
)
DEFAULT_CANN_HOME = "/usr/local/Ascend/cann"

_INCLUDE_FOLDERS = (
    "impl/adv_api impl/basic_api impl/c_api impl/basic_api/reg_compute impl/simt_api "
    "impl/utils . include include/adv_api include/basic_api include/aicpu_api "
    "include/c_api include/basic_api/reg_compute include/simt_api include/utils "
    "../../include ../../include/ascendc ../ascendc/act ../tikcpp ../tikcpp/tikcfw "
    "../tikcpp/tikcfw/impl ../tikcpp/tikcfw/interface"
)
_DEBUG_FLAGS = ("-g", "-O0", "-gline-tables-only")


@dataclass(frozen=True)
class PlanOptions:
    """The first three are ``op_debug_config`` words; `debug_info` is ``ccec_g``."""

    oom: bool = False
    sanitizer: bool = False
    debug_info: bool = False
    ccache: bool = False
    static_shape: bool = False
    cann_home: str = ""


@dataclass(frozen=True)
class CompileStep:
    key: int
    core: str
    symbols: tuple[str, ...]  # the key's, then those of the keys that follow it
    output: str
    arguments: tuple[str, ...]


class BuildPlan:
    """Steps are made on demand, as there may be two for each of 100,000 keys."""

    def __init__(
        self, kernel: KernelSource, keyset: KeySet, options: PlanOptions
    ) -> None:
        if not kernel.soc.archs:
            raise UnsupportedError(
                f"the compiler's name for {kernel.soc.name} is not known"
            )
        self.kernel, self.keyset, self.options = kernel, keyset, options
        operator, names = kernel.operator, [entry.name for entry in keyset.entries]
        named = operator.op.kernel_function if operator and operator.op else ""
        self.function = named if named in names or not names else names[0]
        self.function = self.function or kernel.entry.stem
        listed = kernel.variant.binary_name if kernel.variant else ""
        self.name = listed or (operator.name if operator else self.function)
        self.kinds = {
            types.effective_type(key.typing.kind, kernel.soc) for key in keyset.keys
        }
        self._followers: dict[int, list[int]] = {}
        for key in keyset.keys:
            if key.leader is not None:
                self._followers.setdefault(key.leader, []).append(key.value)
        home = Path(options.cann_home or DEFAULT_CANN_HOME).expanduser()
        self.headers = home / f"{platform.machine()}-linux" / "asc"
        self._common = self._common_options()

    @property
    def mixed(self) -> bool:
        """Whether the binary as a whole is a mix one, which has its own launch."""
        several = len(self.kinds) > 1 or any(kind.mixed for kind in self.kinds)
        return self.kernel.soc.split and several

    def wrapper_parameters(self) -> list[str]:
        """Those of the generated entry function, which are all ``GM_ADDR``."""
        return [*self._leading_parameters(), "workspace", *self._trailing_parameters()]

    def _leading_parameters(self) -> list[str]:
        kernel = self.kernel
        op = kernel.operator.op if kernel.operator else None
        names = kernel.soc.build.mix_parameters.split() if self.mixed else []
        names += op.mc2_contexts if op else ()
        names += self.tensor_names()
        if op and any(port.shape_depends_on_compute for port in op.outputs):
            names.append("__ascendc_output_shape")
        return names

    def _trailing_parameters(self) -> list[str]:
        names = [] if self.options.static_shape else ["tiling"]
        return names + self.kernel.soc.build.last_parameters.split()

    def tensor_names(self) -> list[str]:
        operator = self.kernel.operator
        variants = [self.kernel.variant, *(operator.variants if operator else ())]
        if variant := next(filter(None, variants), None):
            inputs = {t.name for t in variant.tensors if not t.is_output}
            return [
                t.name + "_ref" * (t.is_output and t.name in inputs)
                for t in variant.tensors
            ]
        entries = [e for e in self.keyset.entries if e.name == self.function]
        return list(entries[0].parameters[:-2]) if entries else []

    def steps(self) -> Iterator[CompileStep]:
        for key in self.keyset.keys:
            if key.leader is None:
                yield from self.steps_of(key)

    def steps_of(self, key: TilingKey) -> list[CompileStep]:
        """One per kind of core. A follower has the steps of its leader."""
        if key.leader is not None:
            key = self.keyset.find(key.leader) or key
        soc = self.kernel.soc
        kind = types.effective_type(key.typing.kind, soc)
        two_archs = len(soc.archs) > 1
        cores = [("aic", soc.archs[0])] if kind.cube or not two_archs else []
        cores += [("aiv", soc.archs[1])] if kind.vector and two_archs else []
        return [self._step(key, kind, core, arch) for core, arch in cores]

    def _step(
        self, key: TilingKey, kind: types.KernelType, core: str, arch: str
    ) -> CompileStep:
        suffix = f"_mix_{core}" if kind.mixed else ""
        values = [key.value, *self._followers.get(key.value, ())]
        symbols = [f"{self.name}_{value}{suffix}" for value in values]
        output = f"{self.name}{suffix}_{key.value}.o"
        if self.options.static_shape:
            symbols, output = (
                [self.name + (suffix or "__kernel0")],
                f"{self.name}{suffix}.o",
            )
        defines = [*self._type_defines(kind, core), f"TILING_KEY_VAR={key.value}UL"]
        defines.append(f"{self.function}={self.function}_{key.value}_tilingkey")
        defines.append(f"auto_gen_{self.function}_kernel={symbols[0]}")
        arguments = [
            *self.command(f"{self.name}_kernel.cpp", arch, output),
            *("-include", f"{self.name}_tiling_data.h"),
            *(f"-D{define}" for define in defines),
        ]
        return CompileStep(key.value, arch, tuple(symbols), output, tuple(arguments))

    def _type_defines(self, kind: types.KernelType, core: str) -> Iterator[str]:
        if kind in (types.MIX_AIC_1_1, types.MIX_AIC_1_2):
            yield "__MIX_CORE_MACRO__=1"
        if kind == types.MIX_AIC_1_1:
            yield "__MIX_CORE_AIC_RATION__=1"
        if define := self.kernel.soc.build.type_defines.get(kind.short_name):
            yield define
        if kind == types.MIX_VECTOR_CORE and core == "aiv":
            yield "__ENABLE_VECTOR_CORE__"

    def command(self, source: str, arch: str, output: str) -> list[str]:
        options, build = self.options, self.kernel.soc.build
        flags = build.flags
        if options.sanitizer and build.sanitizer_flags:
            flags = f"{flags.replace('+jump-expand=false', '')} {build.sanitizer_flags}"
        if options.oom:
            flags += f" {build.oom_flags} -DASCENDC_OOM=1"
        level, *rest = flags.replace("+", "-mllvm -cce-aicore-").split()
        return [
            *(["ccache"] if options.ccache else []),
            *("bisheng", "-c", level, *self._common, source),
            *(f"--cce-aicore-arch={arch}", "--cce-aicore-only", "-o", output),
            *rest,
            "-std=c++17",
        ]

    def _common_options(self) -> list[str]:
        kernel, options = self.kernel, self.options
        custom = [
            word for option in kernel.custom_options for word in option.text.split()
        ]
        folders = [kernel.entry.parent, *kernel.case.build_options.include_dirs]
        words = ["--cce-aicore-lang"] if options.ccache else ["-x", "cce"]
        words += (f"-D{name}={value}" for name, value in kernel.defines.items())
        words += (f"-I{folder.absolute()}" for folder in folders)
        words += custom
        if not any(word.startswith("--cce-auto-sync") for word in custom):
            words += ["--cce-auto-sync", "-mllvm", "-api-deps-filter"]
        words += (f"-I{self.headers / folder}" for folder in _INCLUDE_FOLDERS.split())
        words += ["-DASCENDC_TPL_KERNEL", "--cce-disable-kernel-global-attr-check"]
        words += ["-g"] * options.debug_info
        words += ["-DCONST_TILING"] * options.static_shape
        if not options.sanitizer and "-DASCENDC_DEBUG" not in custom:
            words.append("-DL2_CACHE_HINT")
        return words

    def link_commands(self, objects: Sequence[str]) -> list[list[str]]:
        linker, result = ["ld.lld", "-m", "aicorelinux"], f"{self.name}.o"
        strip = ["-x"] * (not any(flag in self._common for flag in _DEBUG_FLAGS))
        commands = [
            [*linker, "-r", "-Ttext=0", "-q", *strip, *objects, "-static", "-o", result]
        ]
        if self.options.sanitizer and self.kernel.soc.build.sanitizer_stubs:
            stubs = [f"libsanitizer_stub_{arch}.a" for arch in self.kernel.soc.archs]
            libraries = ["--dependent-libraries", *stubs]
            commands += [[*linker, "-r", "-Ttext=0", result, *libraries, "-o", result]]
        return [*commands, [*linker, "-Ttext=0", result, "-static", "-o", result, "-q"]]
