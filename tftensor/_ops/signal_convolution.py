"""Convolutions of signals. Those of layers are in convolution.py."""

from __future__ import annotations

from .._base import Tensor
from .._native import signals
from .._native.calls import Layout
from .._native.marshal import packed_axes
from ..autograd._primitive import LAYOUT, POSITION, Primitive, Vjp, X, Y, apply
from ..errors import ShapeError
from .operands import Operand, as_tensors
from .patches import pad

__all__ = ["convolve", "correlate"]

_MODES = ("full", "same", "valid")  # in tft_convolution_mode's order
_METHODS = ("auto", "direct", "fft")  # likewise
_FULL, _SAME, _VALID = range(3)


def _rule(
    g: Tensor, own: Layout, position: int, other: Tensor, axes: tuple[int, ...], mode: int,
    method: int,
) -> Tensor:  # fmt: skip
    """The gradient of the full convolution, correlated with the other operand."""
    amounts = [0] * 2 * g.ndim
    for axis in axes:
        n, m = own.shape[axis], other.shape[axis]
        start = (0, ((n if position else m) - 1) // 2, min(n, m) - 1)[mode]
        amounts[2 * axis : 2 * axis + 2] = n + m - 1 - start - g.shape[axis], start
    whole = pad(g, amounts[::-1]) if any(amounts) else g
    return apply(_CONVOLVE, (whole, other.flip(axes)), axes, _VALID, method)


_CONVOLVE = Primitive(
    "convolve",
    lambda a, b, axes, *how: signals.convolve(a, b, *packed_axes(axes), *how),
    Vjp(_rule, LAYOUT, POSITION, Y),
    Vjp(_rule, LAYOUT, POSITION, X),
    takes_complex=True,
)


def convolved(
    name: str, a: Tensor, b: Tensor, axes: tuple[int, ...], mode: str, method: str
) -> Tensor:
    """The axes count from 0."""
    for option, given, known in (("mode", mode, _MODES), ("method", method, _METHODS)):
        if given not in known:
            raise ValueError(f"{name}: the {option} must be one of {known}, not {given!r}")
    if a.ndim != b.ndim:
        raise ShapeError(f"{name}: needs one rank, not shapes {a.shape} and {b.shape}")
    return apply(_CONVOLVE, (a, b), axes, _MODES.index(mode), _METHODS.index(method))


def mirrored(x: Tensor) -> Tensor:
    """What to convolve with, to correlate with x."""
    return x.flip(range(x.ndim)).conj() if x.dtype.kind == "c" else x.flip(range(x.ndim))


def _vectors(name: str, a: Operand, v: Operand) -> list[Tensor]:
    given = as_tensors(a, v)
    if any(x.ndim > 1 or x.numel() == 0 for x in given):
        shapes = " and ".join(str(x.shape) for x in given)
        raise ShapeError(f"{name}: needs two vectors that are not empty, not shapes {shapes}")
    return [x.flatten() for x in given]


def _of_vectors(name: str, longer: Tensor, shorter: Tensor, mode: str) -> Tensor:
    """As in NumPy, a small or infinite float affects only the results that it is a term of."""
    is_whole = longer.dtype.kind in "biu" and shorter.dtype.kind in "biu"
    return convolved(name, longer, shorter, (0,), mode, "auto" if is_whole else "direct")


def convolve(a: Operand, v: Operand, mode: str = "full") -> Tensor:
    """NumPy's convolution of two vectors, term by term. For long ones see `signal.convolve`.

    "same" gives the middle, as long as the longer one, and "valid" where they overlap fully.

    >>> tft.convolve([1, 2, 3], [1, 10]).tolist()
    [1, 12, 23, 30]
    """
    x, y = _vectors("convolve", a, v)
    return _of_vectors("convolve", *((x, y) if len(x) >= len(y) else (y, x)), mode)


def correlate(a: Operand, v: Operand, mode: str = "valid") -> Tensor:
    """NumPy's correlation of two vectors: the sums of a[n + k] * conj(v[n]), for each k.

    >>> tft.correlate([1, 2, 3], [1, 10]).tolist()
    [21, 32]
    """
    x, y = _vectors("correlate", a, v)
    if len(x) >= len(y):
        return _of_vectors("correlate", x, mirrored(y), mode)
    return mirrored(_of_vectors("correlate", y, mirrored(x), mode)).contiguous()
