"""Fast tensors of rank 0 to 8, with PyTorch's methods, over the C library libtensor.

The module is a namespace of the Python Array API standard.

>>> x = tft.arange(6.0).reshape(2, 3)
>>> (x @ x.T).sum().item()
83.0
"""

# A name is made public by the `__all__` of its own module.
# ruff: noqa: F403
import functools as _functools
import importlib as _importlib
import typing as _typing

from . import _interop as _interop  # which registers tensors with other libraries
from . import dtypes as dtypes
from . import errors as errors
from . import tftensor_core as tftensor_core
from ._functions.creation import *
from ._functions.elementwise import *
from ._functions.reductions import *
from ._gradients import *
from ._tensor.naming import publish as _publish
from ._tensor.tensor import Tensor as Tensor
from ._tensor.tensor import _rebuild as _rebuild
from .dtypes import *
from .errors import *
from .tftensor_core import *

__version__ = "1.1.0"

_publish(__name__, [member for name, member in globals().items() if name[0] != "_"])

# The rest loads on first use, to keep `import tftensor` quick. A type checker follows imports: it
# could not read a computed `__all__`, and a `__getattr__` would make it accept any misspelt name.
if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import linalg as linalg
    from . import nn as nn
    from . import optim as optim
    from . import ppx as ppx
    from ._functions.constants import *
    from ._functions.data_types import *
    from ._functions.dlpack import *
    from ._functions.fusion import *
    from ._functions.imitation import *
    from ._functions.inspection import *
    from ._functions.manipulation import *
    from ._functions.products import *
    from ._functions.selecting import *
    from ._functions.settings import *
    from ._functions.sorting import *
    from ._io import *
else:
    _SUBMODULES = ("fft", "linalg", "nn", "optim", "ppx")
    _FAMILIES = (
        "constants", "data_types", "dlpack", "fusion", "imitation", "inspection", "manipulation",
        "products", "selecting", "settings", "sorting",
    )  # fmt: skip

    @_functools.cache
    def _whole_namespace() -> dict[str, object]:
        names = globals()
        for path in (*(f"._functions.{family}" for family in _FAMILIES), "._io"):
            module = _importlib.import_module(path, __name__)
            members = {name: getattr(module, name) for name in module.__all__}
            _publish(__name__, members.values())
            for name, member in members.items():
                names.setdefault(name, member)
        names["__all__"] = [n for n in sorted(names) if n[0] != "_" and n not in _SUBMODULES]
        return names

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name not in _whole_namespace():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*_whole_namespace(), *_SUBMODULES})
