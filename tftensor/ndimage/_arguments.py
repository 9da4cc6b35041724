"""The arguments that the functions share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._base import Tensor, result
from .._native import filters
from .._native.handle import Handle
from .._native.images import c_integer, c_sizes
from .._native.marshal import DtypeLike, as_dtype, as_tuple
from .._ops.arguments import resolve_axes
from .._ops.copies import copied_to
from .._ops.operands import Operand, as_tensor, constant, unrounded_beside
from ..dtypes import Dtype
from ..errors import ShapeError

Output: TypeAlias = Tensor | np.ndarray[Any, Any] | DtypeLike | None
Modes: TypeAlias = str | Sequence[str]
Integers: TypeAlias = int | Sequence[int]

_SINGLE = (int, float, type(None), str)


class Image:
    """The input of one call, with the axes that it filters and where its result goes."""

    def __init__(self, name: str, input: Operand, output: Output, axes: Any = None) -> None:
        self.name, self.x = name, as_tensor(input)
        constant(name, self.x)
        self.rank, self.has_all_axes = self.x.ndim, axes is None
        self.axes = resolve_axes(name, axes, self.rank)
        self.target: Tensor | None = None
        self.dtype: Dtype = self.x.dtype
        if isinstance(output, (Tensor, np.ndarray)):
            self.target = as_tensor(output)
            self.dtype = self.target.dtype
        elif output is not None:
            self.dtype = as_dtype(output)

    def each(self, meaning: str, setting: Any) -> tuple[Any, ...]:
        """From one value for all the axes, or one for each."""
        if isinstance(setting, _SINGLE) or not (
            isinstance(setting, Sequence) or getattr(setting, "ndim", 0) > 0
        ):
            return (setting,) * len(self.axes)
        if len(values := as_tuple(setting)) != len(self.axes):
            raise ValueError(
                f"{self.name}: {meaning} must be one value or {len(self.axes)}, not {setting!r}"
            )
        return values

    def spread(self, values: Sequence[Any], neutral: Any, axes: Sequence[int]) -> Sequence[Any]:
        """A value for every axis of the input, which is the neutral one but along those."""
        if self.has_all_axes and axes is self.axes:
            return values
        chosen = dict(zip(self.axes, values, strict=True))
        return [chosen[axis] if axis in axes else neutral for axis in range(self.rank)]

    def sizes(self, meaning: str, setting: Any, neutral: int, axes: Sequence[int]) -> bytes:
        if type(setting) is int and 0 <= setting < 2**63:
            return c_sizes(self.spread((setting,) * len(self.axes), neutral, axes))
        numbers = [c_integer(f"{self.name}: {meaning}", n) for n in self.each(meaning, setting)]
        return c_sizes(self.spread(numbers, neutral, axes))

    def origins(self, setting: Any, axes: Sequence[int]) -> bytes | None:
        is_centred = type(setting) is int and setting == 0
        return None if is_centred else self.sizes("origin", setting, 0, axes)

    def mode(self, mode: Any) -> int:
        if not isinstance(mode, str) or mode not in filters.MODES:
            raise ValueError(f"{self.name}: the mode is one of {[*filters.MODES]}, not {mode!r}")
        return filters.MODES[mode]

    def passes(self, mode: Modes) -> list[tuple[Sequence[int], int]]:
        """The axes that can go to C together, with their mode."""
        if isinstance(mode, str):
            return [(self.axes, self.mode(mode))]
        modes = self.each("mode", mode)
        return [([axis], self.mode(each)) for axis, each in zip(self.axes, modes, strict=True)]

    def operand(self, values: Operand) -> Tensor:
        made = unrounded_beside(values, self.x)
        constant(self.name, made)
        return made

    def window(self, meaning: str, values: Operand) -> Tensor:
        """Weights or a footprint, with an axis for every axis of the input."""
        window, count = self.operand(values), len(self.axes)
        if window.ndim != count:
            raise ShapeError(f"{self.name}: the {meaning} need {count} axes, not {window.shape}")
        if self.has_all_axes:
            return window
        return window[(..., *[None] * (self.rank - count))].movedim(range(count), self.axes)

    def linear(self, x: Tensor, cval: Any, call: Callable[..., Handle], *settings: Any) -> Tensor:
        """`call` takes x, the settings, the filler and the dtype. Complex parts go one by one."""
        if x.dtype.kind != "c" and self.dtype.kind != "c":
            return result(call(x._handle, *settings, float(cval), self.dtype.c_api_value), x)
        if self.dtype.kind != "c":
            raise TypeError(f"{self.name}: a complex result does not fit {self.dtype}")
        both, filler = x.astype(self.dtype, copy=False), complex(cval)
        real, imaginary = (
            result(call(part._handle, *settings, number, part.dtype.c_api_value), x)
            for part, number in ((both.real, filler.real), (both.imag, filler.imag))
        )
        made = real.astype(self.dtype)
        made.imag.copy_(imaginary)
        return made

    def finish(self, made: Tensor) -> Tensor:
        if made.dtype is not self.dtype or (made is self.x and self.target is None):
            made = made.astype(self.dtype, copy=made is self.x)
        return copied_to(self.target, made)
