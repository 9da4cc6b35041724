"""The short-time Fourier transform, and its windows with the options of all factories."""

from __future__ import annotations

from typing import Any

from .._ops import short_time
from ._factories import _made

stft, istft = short_time.stft, short_time.istft


def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Any:
    return _made(short_time.hann_window, window_length, periodic, **options)


def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46,
    **options: Any,
) -> Any:  # fmt: skip
    return _made(short_time.hamming_window, window_length, periodic, alpha, beta, **options)


def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Any:
    return _made(short_time.blackman_window, window_length, periodic, **options)
