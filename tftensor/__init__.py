"""Fast tensors of rank 0 to 8, with PyTorch's methods, over the C library libtensor.

The module is a namespace of the Python Array API standard.

>>> x = tft.arange(6.0).reshape(2, 3)
>>> (x @ x.T).sum().item()
83.0
"""

# A name is made public by the `__all__` of its own module.
# ruff: noqa: F403
import functools as _functools
import gc as _gc
import importlib as _importlib
import typing as _typing

# What loads here lasts, so the cycle collector would only search it again and again.
_was_collecting = _gc.isenabled()
try:
    _gc.disable()
    from . import _naming
    from . import autograd as autograd
    from . import dtypes as dtypes
    from . import errors as errors
    from . import tftensor_core as tftensor_core
    from ._interop import adapters as _adapters  # noqa: F401  # it registers with other libraries
    from ._ops.activations import *
    from ._ops.arithmetic import *
    from ._ops.constants import *
    from ._ops.contractions import *
    from ._ops.copies import *
    from ._ops.counting import *
    from ._ops.creation import *
    from ._ops.creation_like import *
    from ._ops.dlpack import *
    from ._ops.exponential import *
    from ._ops.generators import *
    from ._ops.joining import *
    from ._ops.logic import *
    from ._ops.normalization import *
    from ._ops.pickling import _rebuild as _rebuild
    from ._ops.products import *
    from ._ops.random import *
    from ._ops.rearranging import *
    from ._ops.reductions import *
    from ._ops.sampling import *
    from ._ops.scans import *
    from ._ops.scattering import *
    from ._ops.selection import *
    from ._ops.sorting import *
    from ._ops.special import *
    from ._ops.splitting import *
    from ._ops.ternary import *
    from ._ops.top_k import *
    from ._ops.trigonometric import *
    from ._ops.unary import *
    from ._ops.views import *
    from ._tensor import Tensor as Tensor
    from ._tensor import released_names as _released_names  # noqa: F401
    from .autograd._modes import *
    from .dtypes import *
    from .errors import *
    from .tftensor_core import *
finally:
    if _was_collecting:
        _gc.enable()

__version__ = "1.1.0"

_naming.publish(__name__, [member for name, member in globals().items() if name[0] != "_"])
_naming.publish_methods(Tensor)

# These load on first use, to keep `import tftensor` quick. A type checker follows the imports, as a
# `__getattr__` would make it accept any misspelt name.
if _typing.TYPE_CHECKING:
    from . import distributions as distributions
    from . import fft as fft
    from . import linalg as linalg
    from . import ndimage as ndimage
    from . import nn as nn
    from . import optim as optim
    from . import ppx as ppx
    from . import random as random
    from . import signal as signal
    from . import special as special
    from . import torch as torch
    from . import utils as utils
    from ._graphs import *
    from ._io import *
    from ._ops.data_types import *
    from ._ops.einstein import *
    from ._ops.fusion import *
    from ._ops.histograms import *
    from ._ops.inspection import *
    from ._ops.nan_reductions import *
    from ._ops.numpy_calculus import *
    from ._ops.numpy_creation import *
    from ._ops.numpy_math import *
    from ._ops.numpy_products import *
    from ._ops.numpy_selection import *
    from ._ops.numpy_shapes import *
    from ._ops.quantiles import *
    from ._ops.quantization import *
    from ._ops.reinterpreting import *
    from ._ops.sets import *
    from ._ops.settings import *
    from ._ops.short_time import *
    from ._ops.signal_convolution import *
    from ._profiling import *
    from .autograd._function import *
else:
    _SUBMODULES = (
        "distributions", "fft", "linalg", "ndimage", "nn", "optim", "ppx", "random", "signal",
        "special", "torch", "utils",
    )  # fmt: skip
    # A missing name is sought in this order, so the small and the common come first.
    _LATE_FAMILIES = (
        "_ops.settings",
        "_ops.data_types",
        "_ops.fusion",
        "_ops.sets",
        "_ops.numpy_creation",
        "_ops.numpy_shapes",
        "_ops.numpy_math",
        "_ops.numpy_products",
        "_ops.numpy_selection",
        "_ops.numpy_calculus",
        "_ops.quantiles",
        "_ops.histograms",
        "_ops.nan_reductions",
        "_ops.einstein",
        "_ops.inspection",
        "_ops.reinterpreting",
        "_ops.signal_convolution",
        "_ops.short_time",
        "autograd._function",
        "_ops.quantization",
        "_profiling",
        "_io",
        "_graphs",
    )

    @_functools.cache
    def _load(family: str) -> None:
        module = _importlib.import_module(f".{family}", __name__)
        members = {name: getattr(module, name) for name in module.__all__}
        _naming.publish(__name__, members.values())
        for name, member in members.items():
            globals().setdefault(name, member)

    def _whole_namespace() -> dict[str, object]:
        for family in _LATE_FAMILIES:
            _load(family)
        return globals()

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name == "__all__":
            names = sorted(_whole_namespace())
            globals()[name] = [n for n in names if n[0] != "_" and n not in _SUBMODULES]
        for family in _LATE_FAMILIES:
            if name in globals():
                break
            _load(family)
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*_whole_namespace(), *_SUBMODULES, "__all__"})
