"""Reverse-mode automatic differentiation, of any order.

>>> x = tft.tensor(3.0, requires_grad=True)
>>> (slope,) = tft.autograd.grad(x**3, x, create_graph=True)
>>> slope.item(), tft.autograd.grad(slope, x)[0].item()
(27.0, 18.0)
"""

from .._naming import publish as _publish
from . import functional
from ._backward import backward, grad
from ._checking import GradcheckError, gradcheck, gradgradcheck
from ._function import Function

__all__ = [
    "Function", "GradcheckError", "backward", "functional", "grad", "gradcheck", "gradgradcheck",
]  # fmt: skip

_publish("tftensor", [Function])
_publish(__name__, map(globals().get, __all__))
