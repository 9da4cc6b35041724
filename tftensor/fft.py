"""The Array API standard's Fourier transforms. They run in NumPy's FFT, on the tensor's memory.

Results keep the input's precision; integers and half precision count as float32. `n`, or `s` for
several axes, pads the signal with zeros or cuts it. `norm` says which direction is scaled by 1 / n:
"backward", "forward", or with "ortho" both, by its square root.

>>> tft.fft.rfft([1.0, 0.0, -1.0, 0.0]).tolist()
[0j, (2+0j), 0j]
"""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import dtypes
from ._native.marshal import DtypeLike, ShapeLike, as_dtype, as_tuple
from ._ops.arguments import resolve_axes, resolve_axis
from ._ops.creation import arange, to_tensor
from ._ops.data_types import result_type
from ._ops.delegation import in_numpy
from ._ops.operands import Operand, widened
from ._tensor import Tensor
from .errors import AxisError

__all__ = [
    "fft", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfftn", "rfft", "rfftfreq", "rfftn",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__


_OF_REAL_INPUT = ("rfft", "rfftn", "ihfft")


def _signal(name: str, x: Operand) -> Tensor:
    signal = widened(to_tensor(x))
    if name in _OF_REAL_INPUT and signal.dtype.kind == "c":
        raise TypeError(f"{name}: needs real values, not {signal.dtype}")
    return signal


def _along_one(
    routine: Callable[..., Any], x: Operand, n: SupportsIndex | None, axis: SupportsIndex, norm: str
) -> Tensor:
    signal = _signal(routine.__name__, x)
    position = resolve_axis(routine.__name__, axis, signal.ndim)
    length = None if n is None else operator.index(n)
    return in_numpy(routine, signal, n=length, axis=position, norm=norm)[0]


def _along_several(
    routine: Callable[..., Any], x: Operand, s: ShapeLike | None, axes: ShapeLike | None, norm: str
) -> Tensor:
    name = routine.__name__
    signal = _signal(name, x)
    lengths = None if s is None else [operator.index(length) for length in as_tuple(s)]
    if axes is None and lengths is not None:
        axes = range(-len(lengths), 0)
    positions = resolve_axes(name, axes, signal.ndim)
    if lengths is not None and len(lengths) != len(positions):
        raise ValueError(f"{name}: {len(lengths)} lengths were given for {len(positions)} axes")
    if positions:
        return in_numpy(routine, signal, s=lengths, axes=positions, norm=norm)[0]
    if name in ("rfftn", "irfftn"):
        raise AxisError(f"{name}: needs at least one axis")
    return signal.astype(result_type(signal, 0j))


def fft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """The discrete Fourier transform along one axis."""
    return _along_one(np.fft.fft, x, n, axis, norm)


def ifft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """The inverse of `fft`."""
    return _along_one(np.fft.ifft, x, n, axis, norm)


def rfft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """`fft` of real values, without the negative frequencies."""
    return _along_one(np.fft.rfft, x, n, axis, norm)


def irfft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """The inverse of `rfft`. n is the length of the result, which is even unless given."""
    return _along_one(np.fft.irfft, x, n, axis, norm)


def hfft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """The real spectrum of a signal with Hermitian symmetry, of which x is the first half."""
    return _along_one(np.fft.hfft, x, n, axis, norm)


def ihfft(
    x: Operand, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: str = "backward"
) -> Tensor:
    """The inverse of `hfft`."""
    return _along_one(np.fft.ihfft, x, n, axis, norm)


def fftn(
    x: Operand, /, s: ShapeLike | None = None, axes: ShapeLike | None = None, norm: str = "backward"
) -> Tensor:
    """`fft` along several axes, by default all."""
    return _along_several(np.fft.fftn, x, s, axes, norm)


def ifftn(
    x: Operand, /, s: ShapeLike | None = None, axes: ShapeLike | None = None, norm: str = "backward"
) -> Tensor:
    """The inverse of `fftn`."""
    return _along_several(np.fft.ifftn, x, s, axes, norm)


def rfftn(
    x: Operand, /, s: ShapeLike | None = None, axes: ShapeLike | None = None, norm: str = "backward"
) -> Tensor:
    """`fftn` of real values, without the negative frequencies of the last of the axes."""
    return _along_several(np.fft.rfftn, x, s, axes, norm)


def irfftn(
    x: Operand, /, s: ShapeLike | None = None, axes: ShapeLike | None = None, norm: str = "backward"
) -> Tensor:
    """The inverse of `rfftn`. s holds the lengths of the result."""
    return _along_several(np.fft.irfftn, x, s, axes, norm)


def _frequencies(
    name: str, cycles: Tensor, n: int, d: float, dtype: DtypeLike | None, device: str | None
) -> Tensor:
    chosen = dtypes.float32 if dtype is None else as_dtype(dtype)
    if chosen.kind != "f":
        raise TypeError(f"{name}: needs a real float dtype, not {chosen}")
    if n < 1 or d == 0:
        raise ValueError(f"{name}: needs a positive n and a d other than 0, not {n} and {d}")
    return (cycles.astype(dtypes.float64) / (n * d)).to(dtype=chosen, device=device)


def fftfreq(
    n: SupportsIndex,
    /,
    d: float = 1.0,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
) -> Tensor:
    """The frequency of each element of the `fft` of n samples that lie d apart.

    >>> tft.fft.fftfreq(4).tolist()
    [0.0, 0.25, -0.5, -0.25]
    """
    count = operator.index(n)
    cycles = ifftshift(arange(-(count // 2), (count + 1) // 2))
    return _frequencies("fftfreq", cycles, count, d, dtype, device)


def rfftfreq(
    n: SupportsIndex,
    /,
    d: float = 1.0,
    *,
    dtype: DtypeLike | None = None,
    device: str | None = None,
) -> Tensor:
    """The frequency of each element of the `rfft` of n samples that lie d apart."""
    count = operator.index(n)
    return _frequencies("rfftfreq", arange(count // 2 + 1), count, d, dtype, device)


def _shifted(name: str, x: Operand, axes: ShapeLike | None, direction: int) -> Tensor:
    spectrum = to_tensor(x)
    positions = resolve_axes(name, axes, spectrum.ndim)
    return spectrum.roll([direction * (spectrum.shape[axis] // 2) for axis in positions], positions)


def fftshift(x: Operand, /, axes: ShapeLike | None = None) -> Tensor:
    """Move the frequency 0 to the middle of those axes, or of all."""
    return _shifted("fftshift", x, axes, 1)


def ifftshift(x: Operand, /, axes: ShapeLike | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted("ifftshift", x, axes, -1)
