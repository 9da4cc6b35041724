"""The primitives of Fourier transforms. The rule of each is another of them."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence

from .._base import Tensor
from .._native import signals
from .._native.calls import Layout
from .._native.handle import Handle
from .._native.marshal import ShapeLike, as_tuple, c_int64, packed_axes
from ..autograd._primitive import LAYOUT, Primitive, Vjp, apply
from .arguments import resolve_axes
from .patches import pad

Axes = tuple[int, ...]
Lengths = tuple[int, ...] | None

_NORMS = {None: 0, "backward": 0, "ortho": 1, "forward": 2}  # as in tft_fft_norm
_ADJOINTS = {
    "fft": "ifft", "ifft": "fft", "rfft": "irfft", "irfft": "rfft",
    "hfft": "ihfft", "ihfft": "hfft",
}  # fmt: skip


def resized(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Each axis cropped, or padded with zeros, at its end."""
    changes = [(0, new - old) for new, old in zip(shape, x.shape, strict=True)]
    return x if x.shape == tuple(shape) else pad(x, sum(reversed(changes), ()))


def _occurrences(half: Tensor, axis: int, length: int) -> Tensor:
    """How often each frequency of half a spectrum is in the whole, which has that length."""
    counts = half.new_ones(half.shape[axis], dtype=half.real.dtype)
    counts[1 : (length + 1) // 2] = 2
    return counts.reshape(-1, *[1] * (half.ndim - 1 - axis % half.ndim))


def _rule(name: str, g: Tensor, given: Layout, axes: Axes, lengths: Lengths, norm: int) -> Tensor:
    """The adjoint goes the other way, and is scaled alike."""
    sizes = tuple([g.shape[axis] for axis in axes])
    if name in ("rfft", "ihfft"):
        last = lengths[-1] if lengths and lengths[-1] != -1 else given.shape[axes[-1]]
        g, sizes = g / _occurrences(g, axes[-1], last), (*sizes[:-1], last)
    share = apply(_TRANSFORMS[_ADJOINTS[name]], (g,), axes, sizes, 2 - norm)
    if name in ("irfft", "hfft"):
        share = share * _occurrences(share, axes[-1], sizes[-1])
    return resized(share, given.shape)


def _primitive(name: str) -> Primitive:
    call = signals.transforms[name]

    def compute(x: Handle, axes: Axes, lengths: Lengths, norm: int) -> Handle:
        packed = struct.pack(f"{len(lengths)}q", *lengths) if lengths else None
        return call(x, *packed_axes(axes), packed, norm)

    return Primitive(name, compute, Vjp(functools.partial(_rule, name), LAYOUT), takes_complex=True)


_TRANSFORMS = {name: _primitive(name) for name in _ADJOINTS}


def transform(name: str, x: Tensor, axes: Axes, lengths: Lengths, norm: str | None) -> Tensor:
    """The axes and the lengths are as C takes them."""
    if norm not in _NORMS:
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    return apply(_TRANSFORMS[name], (x,), axes, lengths, _NORMS[norm])


def transform_several(
    name: str, x: Tensor, s: ShapeLike | None, axes: ShapeLike | None, norm: str | None,
    minus_one_keeps: bool = False,
) -> Tensor:  # fmt: skip
    """A length of -1 is the default, but in NumPy the input's, even of half a spectrum."""
    if s is None:
        return transform(name, x, tuple(resolve_axes(name, axes, x.ndim)), None, norm)
    lengths = [c_int64(length, f"{name}: s") for length in as_tuple(s)]
    positions = resolve_axes(name, range(-len(lengths), 0) if axes is None else axes, x.ndim)
    if len(lengths) != len(positions):
        raise ValueError(f"{name}: {len(lengths)} lengths were given for {len(positions)} axes")
    if minus_one_keeps and lengths[-1:] == [-1]:
        lengths[-1] = x.shape[positions[-1]]
    return transform(name, x, tuple(positions), tuple(lengths), norm)
