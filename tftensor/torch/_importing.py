"""Finders for PyTorch's modules that the dialect lacks, and for the name `torch` itself."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType

from ._missing import missing_names

PACKAGE = "tftensor.torch"
ABSENT = """
    _C _dynamo _inductor _utils _VF ao autograd.forward_ad autograd.graph autograd.profiler
    distributed export func futures fx hub jit library masked multiprocessing nested nn.attention
    nn.intrinsic nn.parallel nn.qat nn.quantized nn.utils.prune onnx ops overrides package profiler
    quantization signal sparse types utils._pytree utils.benchmark utils.bottleneck
    utils.cpp_extension utils.data.distributed utils.flop_counter utils.mobile_optimizer
    utils.model_zoo utils.tensorboard
""".split()


def _is_for_a_member() -> bool:
    """`from package import name` first tries for a submodule, but a stand-in serves it better."""
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals["__name__"].startswith(("importlib", "_frozen", __name__)):
        if frame.f_code.co_name == "_handle_fromlist":
            return True
        frame = frame.f_back
    return False


class _AbsentModules:
    """Comes last, so that a module which does exist is found first."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(PACKAGE) or not f"{name}.".startswith(
            tuple(f"{PACKAGE}.{root}." for root in ABSENT)
        ):
            return None
        if _is_for_a_member():
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = missing_names(module.__name__)


class _Aliases:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch" or not importlib.util.find_spec(f"tftensor.{name}"):
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """What `import` gives is whatever is then under the name.

        Loaded submodules get theirs too, as importing one again would overwrite a function that
        its package has under the same name.
        """
        importlib.import_module(f"tftensor.{module.__name__}")
        for name, loaded in list(sys.modules.items()):
            if f"{name}.".startswith(f"{PACKAGE}."):
                sys.modules[name.removeprefix("tftensor.")] = loaded


def stand_in_for_absent_modules() -> None:
    sys.meta_path.append(_AbsentModules())


def take_the_name_torch() -> None:
    """From now on `import torch`, and its submodules, give the dialect's."""
    sys.meta_path.insert(0, _Aliases())
