"""NumPy's other names for element-wise functions and tests, and those that are short formulas."""

from __future__ import annotations

import contextlib
import math
import numbers
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor
from . import arithmetic, formulas, logic, reductions, unary
from .data_types import result_type
from .operands import Operand, as_tensor, as_tensors, narrowed, widened
from .parsing import is_number
from .settings import info
from .ternary import where

__all__ = [
    "allclose", "amax", "amin", "angle", "around", "array_equal", "array_equiv", "bool_", "cbrt",
    "conjugate", "deg2rad", "degrees", "divmod", "double", "errstate", "fabs", "fix",
    "float_power", "fmax", "fmin", "fmod", "get_printoptions", "heaviside", "int_", "intp",
    "invert", "isclose", "iscomplex", "iscomplexobj", "isneginf", "isposinf", "isreal", "isrealobj",
    "isscalar", "left_shift", "mod", "modf", "nan_to_num", "power", "printoptions", "rad2deg",
    "radians", "right_shift", "rint", "set_printoptions", "seterr", "show_config", "sinc",
    "single", "ubyte",
]  # fmt: skip

power, mod = arithmetic.pow, arithmetic.remainder
around, conjugate, fix = unary.round, unary.conj, unary.trunc
invert = logic.bitwise_not
left_shift, right_shift = logic.bitwise_left_shift, logic.bitwise_right_shift
amax, amin = reductions.max, reductions.min

bool_, ubyte, single, double = dtypes.bool, dtypes.uint8, dtypes.float32, dtypes.float64
int_ = intp = dtypes.int64

# ---- Arithmetic ----


def _promoted(x1: Operand, x2: Operand) -> tuple[Tensor, Tensor]:
    """In one dtype and on one device, where a Python number adapts to the other operand."""
    given: list[Any] = [x if is_number(x) else as_tensor(x, x1, x2) for x in (x1, x2)]
    tensors = [x for x in given if isinstance(x, Tensor)] or [as_tensor(x1)]
    dtype = result_type(*given)
    a, b = (
        x.astype(dtype, copy=False) if isinstance(x, Tensor) else tensors[0].new_tensor(x, dtype)
        for x in given
    )
    return a, b


def _inexact(x: Operand) -> Tensor:
    values = as_tensor(x)
    return widened(values) if values.dtype.kind in "biu" else values


def fabs(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """`abs`, as a float."""
    return unary.abs(_inexact(x), out)


def rint(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """`round`, as a float."""
    return unary.round(_inexact(x), out=out)


def modf(x: Operand, /) -> tuple[Tensor, Tensor]:
    """The fractional and the whole part, both with the sign of x."""
    values = _inexact(x)
    whole = values.trunc()
    return where(values.isinf(), 0.0, values - whole).copysign(values), whole


def cbrt(x: Operand, /) -> Tensor:
    """The real cube root."""
    given = as_tensor(x)
    values = widened(given)
    is_special = (values == 0) | ~values.isfinite()
    usual = where(is_special, 1.0, values)
    root = (usual.abs() ** (1 / 3)).copysign(usual)
    root = root - (root - usual / root.square()) / 3  # Newton's step, since 1/3 was rounded
    return narrowed(where(is_special, values, root), given)


def float_power(x1: Operand, x2: Operand, /) -> Tensor:
    """`pow` in double precision."""
    wide = np.float64(0)  # beside which Python's floats keep their digits
    a, b = (as_tensor(x, wide) for x in (x1, x2))
    return a.astype(result_type(a, b, dtypes.float64), copy=False) ** b


def fmod(x1: Operand, x2: Operand, /) -> Tensor:
    """The remainder with the sign of x1, as in C."""
    return formulas.fmod(*_promoted(x1, x2))


def divmod(x1: Operand, x2: Operand, /) -> tuple[Tensor, Tensor]:
    """`floor_divide` and `remainder`."""
    return arithmetic.floor_divide(x1, x2), arithmetic.remainder(x1, x2)


def fmax(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of the two, or the one that is not NaN."""
    a, b = _promoted(x1, x2)
    return where((a >= b) | b.isnan(), a, b)


def fmin(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of the two, or the one that is not NaN."""
    a, b = _promoted(x1, x2)
    return where((a <= b) | b.isnan(), a, b)


def heaviside(x1: Operand, x2: Operand, /) -> Tensor:
    """0 where x1 is negative, x2 where it is 0, and 1 where it is positive."""
    a, b = map(_inexact, _promoted(x1, x2))
    return where(a == 0, b, a.sign().maximum(0))


def sinc(x: Operand) -> Tensor:
    """sin(pi x) / (pi x), and 1 at 0."""
    return formulas.sinc(as_tensor(x))


def nan_to_num(
    x: Operand, copy: bool = True, nan: float = 0.0, posinf: float | None = None,
    neginf: float | None = None,
) -> Tensor:  # fmt: skip
    """With numbers for NaN and the infinities: by default 0 and the dtype's extremes."""
    values = as_tensor(x)
    made = formulas.nan_to_num(values, nan, posinf, neginf)
    return made if copy else values.copy_(made)


# ---- Angles ----


def deg2rad(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Degrees as radians."""
    return arithmetic.mul(x, math.pi / 180, out)


def rad2deg(x: Operand, /, out: Tensor | None = None) -> Tensor:
    """Radians as degrees."""
    return arithmetic.mul(x, 180 / math.pi, out)


radians, degrees = deg2rad, rad2deg


def angle(z: Operand, deg: bool = False) -> Tensor:
    """The argument of a complex number, from -pi to pi, or in degrees."""
    values = as_tensor(z)
    made = values.imag.atan2(values.real)
    return rad2deg(made) if deg else made


# ---- Tests ----


def isposinf(x: Operand) -> Tensor:
    """Where it is positive infinity."""
    return logic.eq(x, math.inf)


def isneginf(x: Operand) -> Tensor:
    """Where it is negative infinity."""
    return logic.eq(x, -math.inf)


def isreal(x: Operand) -> Tensor:
    """Where the imaginary part is 0."""
    return as_tensor(x).imag == 0


def iscomplex(x: Operand) -> Tensor:
    """Where the imaginary part is not 0."""
    return ~isreal(x)


def iscomplexobj(x: Operand) -> bool:
    """Whether the dtype is complex."""
    return as_tensor(x).dtype.kind == "c"


def isrealobj(x: Operand) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isscalar(element: object) -> bool:
    """Whether it is a number, a string, or a tensor of rank 0, which stands for NumPy's scalar."""
    if isinstance(element, Tensor):
        return element.ndim == 0
    return isinstance(element, numbers.Number | np.generic | str | bytes)


def isclose(
    a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Where the two are equal, or finite and within atol + rtol * abs(b).

    >>> tft.isclose([1.0, 1.0], [1.000001, 1.1]).tolist()
    [True, False]
    """
    first, second = as_tensors(a, b)
    return formulas.isclose(first, second, rtol, atol, equal_nan)


def allclose(
    a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal."""
    a, b = as_tensors(a1, a2)
    if a.shape != b.shape:
        return False
    return bool(((a == b) | (a.isnan() & b.isnan()) if equal_nan else a == b).all())


def array_equiv(a1: Operand, a2: Operand) -> bool:
    """Whether the two broadcast, and are then equal."""
    a, b = as_tensors(a1, a2)
    pairs = zip(reversed(a.shape), reversed(b.shape), strict=False)
    return all(m == n or 1 in (m, n) for m, n in pairs) and bool((a == b).all())


# ---- Settings ----


def set_printoptions(**options: Any) -> None:
    """Set NumPy's options for printing, which hold for tensors too."""
    np.set_printoptions(**options)


def get_printoptions() -> dict[str, Any]:
    """NumPy's options for printing."""
    return dict(np.get_printoptions())


def printoptions(**options: Any) -> contextlib.AbstractContextManager[Any]:
    """`set_printoptions` for the length of a `with` block."""
    return np.printoptions(**options)


def _only_ignoring(name: str, actions: dict[str, str]) -> None:
    if wanted := {error: action for error, action in actions.items() if action != "ignore"}:
        raise ValueError(f"{name}: floating-point errors can only be ignored, so not {wanted}")


def errstate(**actions: str) -> contextlib.AbstractContextManager[Any]:
    """For a `with` block that ignores floating-point errors, which tftensor never reports."""
    _only_ignoring("errstate", actions)
    return contextlib.nullcontext()


def seterr(**actions: str) -> dict[str, str]:
    """As `errstate`, without a block. It gives the actions so far, which are all "ignore"."""
    _only_ignoring("seterr", actions)
    return dict.fromkeys(("divide", "over", "under", "invalid"), "ignore")


def show_config() -> None:
    """Print what `info` gives."""
    for name, value in info().items():
        print(f"{name}: {value}")
