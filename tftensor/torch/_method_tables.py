"""Gives the dialect's class its methods, most of which follow from a name in a table."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from .._ops import arithmetic, logic
from .._ops.elementwise import Binary, binary
from .._tensor import Tensor
from ..autograd import _state
from . import _methods, _reductions, _statistics
from ._promotion import operator, promoting

_OPERATORS = {
    "add": arithmetic.ADD, "sub": arithmetic.SUB, "mul": arithmetic.MUL, "truediv": arithmetic.DIV,
    "floordiv": arithmetic.FLOOR_DIVIDE, "mod": arithmetic.REMAINDER, "pow": arithmetic.POW,
    "and": logic.BITWISE_AND, "or": logic.BITWISE_OR, "xor": logic.BITWISE_XOR,
    "lshift": logic.BITWISE_LEFT_SHIFT, "rshift": logic.BITWISE_RIGHT_SHIFT,
    "eq": logic.EQ, "ne": logic.NE, "lt": logic.LT, "le": logic.LE, "gt": logic.GT, "ge": logic.GE,
}  # fmt: skip
PROMOTING = """
    add sub subtract mul multiply floor_divide remainder pow maximum minimum copysign nextafter
    logaddexp atan2 arctan2 hypot eq ne not_equal lt less le less_equal gt greater ge greater_equal
    bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift clip clamp addcmul
    addcdiv lerp true_divide
""".split()
_ALIASES = {
    "divide": "div", "swapdims": "transpose", "nelement": "numel", "ndimension": "dim",
    "ger": "outer", "fix": "trunc", "sgn": "sign", "conj_physical": "conj",
}  # fmt: skip
_COPIED_IN_PLACE = """
    div divide round sign clamp_min clamp_max fmod frac logit erfinv nan_to_num baddbmm cumsum
    cumprod
""".split()
_ALONG_AN_AXIS = "argmax argmin cumprod cumsum log_softmax logsumexp softmax squeeze".split()
_VIEWED_IN_PLACE = "squeeze unsqueeze transpose t".split()
OF_LINALG = {
    "inverse": "inv", "det": "det", "slogdet": "slogdet", "matrix_power": "matrix_power",
    "pinverse": "pinv", "cholesky": "cholesky", "logdet": "_logdet", "cross": "_cross",
    "svd": "_svd", "qr": "_qr", "cholesky_solve": "_cholesky_solve",
    "cholesky_inverse": "_cholesky_inverse", "triangular_solve": "_triangular_solve",
}  # fmt: skip


def _with_factor_first(method: Callable[..., Tensor], count: int, name: str) -> Any:
    """Old code gives the factor before the `count` operands, as in `add_(-lr, gradient)`."""

    def call(x: Tensor, /, *operands: Any, **options: Any) -> Tensor:
        if len(operands) > count:
            return method(x, *operands[1:], **{name: operands[0]}, **options)
        return method(x, *operands, **options)

    call.__name__, call.__doc__ = method.__name__, method.__doc__
    return call


def _copied_in_place(method: Callable[..., Tensor]) -> Any:
    def call(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
        made = method(x, *args, **options)
        if made.shape != x.shape or (made.dtype.kind in "fc" and x.dtype.kind not in "fc"):
            raise RuntimeError(
                f"{made.dtype} of shape {made.shape} does not fit {x.dtype} of shape {x.shape}"
            )
        return x.copy_(made)

    return call


def _viewed_in_place(method: Callable[..., Tensor]) -> Any:
    def call(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
        _state.become_view(
            x, f"{method.__name__}_", lambda source: method(source, *args, **options)
        )
        return x

    return call


def _granting_an_axis(method: Callable[..., Tensor]) -> Any:
    """In PyTorch, rank 0 counts as having the axis 0."""

    @functools.wraps(method)
    def call(x: Tensor, /, *args: Any, **options: Any) -> Tensor:
        if (x._known or x._layout).shape:
            return method(x, *args, **options)
        return method(x[None], *args, **options).reshape(())

    return call


def _swapped(op: Binary, y: Any, x: Any) -> Tensor:
    return binary(op, x, y)


def _from_linalg(name: str) -> Any:
    return lambda *args, **options: getattr(importlib.import_module(".linalg", __package__), name)(
        *args, **options
    )


def add_methods(cls: type) -> None:
    made: dict[str, Any] = {}
    for module in (_reductions, _statistics, _methods):
        functions = vars(module).items()
        made |= {
            n: f
            for n, f in functions
            if type(f) is FunctionType and n[0] != "_" and f.__module__ == module.__name__
        }
    for name, op in _OPERATORS.items():
        # Arithmetic with an array is left to NumPy, and so has NumPy's promotion.
        is_arithmetic = hasattr(Tensor, f"__r{name}__")
        declined = np.ndarray if is_arithmetic else ()
        made[f"__{name}__"] = operator(op.operator, functools.partial(binary, op), declined)
        if is_arithmetic:
            made[f"__r{name}__"] = operator(op.reflected, functools.partial(_swapped, op), declined)
    for name in PROMOTING:
        made |= {each: promoting(getattr(Tensor, each)) for each in (name, f"{name}_")}
    for name, count, factor in (
        ("add", 1, "alpha"),
        ("sub", 1, "alpha"),
        ("addcmul", 2, "value"),
        ("addcdiv", 2, "value"),
    ):
        made |= {each: _with_factor_first(made[each], count, factor) for each in (name, f"{name}_")}
    made |= {alias: made.get(name) or getattr(Tensor, name) for alias, name in _ALIASES.items()}
    made |= {
        name: _granting_an_axis(made.get(name) or getattr(Tensor, name)) for name in _ALONG_AN_AXIS
    }
    for names, twin in (_COPIED_IN_PLACE, _copied_in_place), (_VIEWED_IN_PLACE, _viewed_in_place):
        made |= {f"{name}_": twin(made.get(name) or getattr(Tensor, name)) for name in names}
    made |= {name: _from_linalg(function) for name, function in OF_LINALG.items()}
    for name, method in made.items():
        setattr(cls, name, method)
