"""CANN's OpDef API, recording each setting with the line that made it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from opscope.opinfo.opdef._values import ApiObject, Enumerator, Unknown, copied


class Setting(NamedTuple):
    value: Any
    line: int


def _setter(name: str, *default: Any) -> Callable[..., Any]:
    def method(self: "Recorder", *args: Any) -> "Recorder":
        return self.set(name, copied((*args, *default)[0]))

    return method


def _typed(kind: str, zero: Any) -> Callable[..., Any]:
    def method(self: "Recorder", default: Any = zero) -> "Recorder":
        return self.set("type", kind).set("default", default)

    return method


def _ignored(self: Any, *args: Any) -> Any:
    """For what has no effect on the .ini."""
    return self


def _list_setter(name: str) -> Callable[..., Any]:
    def method(self: "Recorder", values: Any) -> "Recorder":
        while type(values) is list and len(values) == 1 and type(values[0]) is list:
            values = values[0]  # braces around a vector copy it
        self.set(name, copied(values))
        if not (isinstance(values, Unknown) or is_enum_list(values)):
            reasons = (v.reason for v in values if isinstance(v, Unknown))
            raise Incomplete(next(reasons, "it is not a list of DT_ or FORMAT_ names"))
        return self

    return method


def is_enum_list(values: object) -> bool:
    return type(values) is list and all(type(v) is Enumerator for v in values)


class Incomplete(Exception):
    """A list was set, but not all of its items are known."""


class Recorder(ApiObject):
    def __init__(self, line: int = 0) -> None:
        self.line = self.first_line = line
        self.settings: dict[str, Setting] = {}

    def set(self, name: str, value: Any) -> Self:
        self.settings[name] = Setting(value, self.line)
        return self

    def get(self, name: str, default: Any = None) -> Any:
        return self.settings[name].value if name in self.settings else default

    def line_of(self, *names: str) -> int:
        lines = (self.settings[n].line for n in names if n in self.settings)
        return next(lines, self.first_line)


class Param(Recorder):
    ParamType = _setter("ParamType")
    DataType = _list_setter("DataType")
    DataTypeList = _list_setter("DataTypeList")
    DataTypeForBinQuery = _list_setter("DataTypeForBinQuery")
    Format = _list_setter("Format")
    FormatList = _list_setter("FormatList")
    FormatForBinQuery = _list_setter("FormatForBinQuery")
    UnknownShapeFormat = _list_setter("UnknownShapeFormat")
    ValueDepend = _setter("ValueDepend")
    InitValue = _setter("InitValue")
    OutputShapeDependOnCompute = _setter("OutputShapeDependOnCompute", True)
    Scalar = ScalarList = _setter("Scalar", True)
    To = _setter("To")
    AutoContiguous = IgnoreContiguous = Version = Comment = _ignored

    def Follow(self, name: str, what: str = "ALL") -> Self:
        return self.set("Follow", (name, what))


class Attr(Recorder):
    AttrType = _setter("AttrType")
    Bool = _typed("bool", False)
    Float = _typed("float", 0.0)
    Int = _typed("int", 0)
    String = _typed("str", "")
    ListBool = _typed("listBool", [])
    ListFloat = _typed("listFloat", [])
    ListInt = _typed("listInt", [])
    ListListInt = _typed("listListInt", [])
    Version = Comment = _ignored


class _WithPorts(Recorder):
    def __init__(self, line: int = 0) -> None:
        super().__init__(line)
        self.ports: dict[str, dict[str, Param]] = {"input": {}, "output": {}}

    def Input(self, name: str) -> Param:
        return self.ports["input"].setdefault(_text(name), Param(self.line))

    def Output(self, name: str) -> Param:
        return self.ports["output"].setdefault(_text(name), Param(self.line))

    def ExtendCfgInfo(self, key: str, value: str) -> Self:
        return self.set(_text(key), value)


class AiCoreConfig(_WithPorts):
    """``OpAICoreConfig``. Only the form that takes a SoC has default flags."""

    def __init__(self, line: int, soc: str | None = None) -> None:
        super().__init__(line)
        if soc is not None:
            self.DynamicCompileStaticFlag(True).DynamicFormatFlag(True)
            self.DynamicRankSupportFlag(True).DynamicShapeSupportFlag(True)
            self.NeedCheckSupportFlag(False).PrecisionReduceFlag(True)

    DynamicCompileStaticFlag = _setter("dynamicCompileStatic.flag")
    DynamicFormatFlag = _setter("dynamicFormat.flag")
    DynamicRankSupportFlag = _setter("dynamicRankSupport.flag")
    DynamicShapeSupportFlag = _setter("dynamicShapeSupport.flag")
    NeedCheckSupportFlag = _setter("needCheckSupport.flag")
    PrecisionReduceFlag = _setter("precision_reduce.flag")
    AsyncFlag = _setter("async.flag")
    RangeLimitValue = _setter("rangeLimit.value")


class AiCore(Recorder):
    """Its settings are the `AiCoreConfig` of each SoC."""

    def AddConfig(self, soc: str, config: AiCoreConfig | Unknown | None = None) -> Self:
        if not isinstance(config, AiCoreConfig):
            return self.set(_text(soc), AiCoreConfig(self.line, soc))
        return self.set(_text(soc), copied(config))

    SetTilingParse = SetTiling = _ignored
    SetCheckSupport = SetOpSelectFormat = SetOpSupportInfo = _ignored
    SetOpSpecInfo = SetParamGeneralize = LaunchWithZeroEleOutputTensors = _ignored


class Cpu(Recorder):
    def __init__(self, line: int, engine: str, library: str) -> None:
        super().__init__(line)
        self.Engine(engine).OpKernelLib(library).ComputeCost("100")
        self.FlagPartial(False).FlagAsync(False).UserDefined(False)
        self.KernelSo("libcpu_kernels.so").FunctionName("RunCpuKernel")

    Engine = _setter("opInfo.engine")
    FlagPartial = _setter("opInfo.flagPartial")
    ComputeCost = _setter("opInfo.computeCost")
    FlagAsync = _setter("opInfo.flagAsync")
    OpKernelLib = _setter("opInfo.opKernelLib")
    KernelSo = _setter("opInfo.kernelSo")
    FunctionName = _setter("opInfo.functionName")
    UserDefined = _setter("opInfo.userDefined")

    def ExtendCfgInfo(self, key: str, value: str) -> Self:
        return self.set(_text(key), value)


class Mc2(Recorder):
    """Its settings are the HCCL groups."""

    def HcclGroup(self, groups: str | list[str]) -> Self:
        for group in [groups] if isinstance(groups, str) else groups:
            self.set(_text(group), True)
        return self

    HcclServerType = _ignored


class OpDef(_WithPorts):
    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.attrs: dict[str, Attr] = {}
        self.aicore = AiCore(line)
        self.mc2 = Mc2(line)
        self.cpu: Cpu | None = None

    def Attr(self, name: str) -> Attr:
        return self.attrs.setdefault(_text(name), Attr(self.line))

    def AICore(self) -> AiCore:
        return self.aicore

    def MC2(self) -> Mc2:
        return self.mc2

    def AICPU(self) -> Cpu:
        self.cpu = self.cpu or Cpu(self.line, "DNN_VM_AICPU", "AICPUKernel")
        return self.cpu

    def HostCPU(self) -> Cpu:
        host = Cpu(self.line, "DNN_VM_HOST_CPU", "HOSTCPUKernel")
        self.cpu = self.cpu or host
        return host

    EnableFallBack = _setter("EnableFallBack", True)
    SetInferShape = SetInferShapeRange = SetInferDataType = _ignored
    FormatMatchMode = Comment = _ignored


def is_ignored(builder: ApiObject, method: str) -> bool:
    return getattr(type(builder), method, None) is _ignored


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value
