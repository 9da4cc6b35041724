"""Reverse-mode automatic differentiation, of any order.

>>> x = tft.tensor(3.0, requires_grad=True)
>>> (slope,) = tft.autograd.grad(x**3, x, create_graph=True)
>>> slope.item(), tft.autograd.grad(slope, x)[0].item()
(27.0, 18.0)
"""

import importlib as _importlib
import typing as _typing

from .._naming import publish as _publish
from ._backward import backward, grad

__all__ = [
    "Function", "GradcheckError", "backward", "functional", "grad", "gradcheck", "gradgradcheck",
]  # fmt: skip

_publish(__name__, [backward, grad])

# The rest loads on first use, to keep `import tftensor` quick.
if _typing.TYPE_CHECKING:
    from . import functional
    from ._checking import GradcheckError, gradcheck, gradgradcheck
    from ._function import Function
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "functional":
            return _importlib.import_module(".functional", __name__)
        source, home = (
            ("._function", "tftensor") if name == "Function" else ("._checking", __name__)
        )
        member = globals()[name] = getattr(_importlib.import_module(source, __name__), name)
        _publish(home, [member])
        return member

    def __dir__() -> list[str]:
        return __all__
