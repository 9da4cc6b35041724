"""Fast tensors of rank 0 to 4, with PyTorch's methods, over the C library libtensor.

The module is a namespace of the Python Array API standard.

>>> x = tft.arange(6.0).reshape(2, 3)
>>> (x @ x.T).sum().item()
83.0
"""

# A name is made public by the `__all__` of its own module.
# ruff: noqa: F403
import importlib as _importlib
import typing as _typing

from . import dtypes as dtypes
from . import errors as errors
from . import tftensor_core as tftensor_core
from ._functions.constants import *
from ._functions.creation import *
from ._functions.data_types import *
from ._functions.elementwise import *
from ._functions.fusion import *
from ._functions.imitation import *
from ._functions.inspection import *
from ._functions.manipulation import *
from ._functions.products import *
from ._functions.reductions import *
from ._functions.selecting import *
from ._functions.settings import *
from ._functions.sorting import *
from ._gradients import *
from ._interop import *
from ._io import *
from ._tensor.tensor import Tensor as Tensor
from ._tensor.tensor import _rebuild as _rebuild
from .dtypes import *
from .errors import *
from .tftensor_core import *

__version__ = "1.0.0"

# A type checker follows the imports above. It could not read a computed `__all__`, and a
# `__getattr__` would make it accept any misspelt name.
if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import linalg as linalg
    from . import nn as nn
    from . import optim as optim
    from . import ppx as ppx
else:
    _ON_FIRST_USE = ("fft", "linalg", "nn", "optim", "ppx")  # to keep `import tftensor` quick
    __all__ = sorted(name for name in globals() if name[0] != "_")

    def __getattr__(name: str) -> object:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _importlib.import_module(f"{__name__}.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_ON_FIRST_USE})
