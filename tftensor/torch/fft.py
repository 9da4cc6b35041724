"""tftensor.fft, with PyTorch's names for the arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import fft as _core
from .._ops.fourier import transform_several
from ._factories import _made, written_to
from ._missing import missing_names


def _of_one_axis(transform: Callable[..., Any]) -> Callable[..., Any]:
    def function(
        input: Any, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Any = None
    ) -> Any:
        made = transform(input, n, dim, norm)
        return made if out is None else written_to(out, made)

    return function


def _of_axes(name: str, usual: Any) -> Callable[..., Any]:
    def function(
        input: Any, s: Any = None, dim: Any = usual, norm: str | None = None, *, out: Any = None
    ) -> Any:
        made = transform_several(name, input, s, dim, norm)
        return made if out is None else written_to(out, made)

    return function


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    globals()[_name] = _of_one_axis(getattr(_core, _name))
    globals()[f"{_name}2"] = _of_axes(_name, (-2, -1))
    globals()[f"{_name}n"] = _of_axes(_name, None)


def fftshift(input: Any, dim: Any = None) -> Any:
    return _core.fftshift(input, dim)


def ifftshift(input: Any, dim: Any = None) -> Any:
    return _core.ifftshift(input, dim)


def fftfreq(n: int, d: float = 1.0, **options: Any) -> Any:
    return _made(_core.fftfreq, n, d, **options)


def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Any:
    return _made(_core.rfftfreq, n, d, **options)


__getattr__ = missing_names(__name__)
