"""The short-time Fourier transform and its windows, with PyTorch's arguments."""

from __future__ import annotations

import math
from typing import SupportsIndex

from .. import dtypes
from .._base import Tensor
from .._native.marshal import DtypeLike, c_count
from ..errors import ShapeError
from .arguments import optional_dtype
from .creation import arange, zeros
from .fourier import resized, transform
from .operands import Operand, as_tensor, widened
from .patches import pad
from .reinterpreting import view_as_real

__all__ = ["blackman_window", "hamming_window", "hann_window", "istft", "stft"]


def _sum_of_cosines(
    name: str, weights: tuple[float, ...], length: SupportsIndex, periodic: bool,
    dtype: DtypeLike | None, device: str | None,
) -> Tensor:  # fmt: skip
    count, chosen = c_count(length, 63, f"{name}: the length"), optional_dtype(dtype)
    window = zeros(count, dtype=chosen, device=device)
    if window.dtype.kind != "f":
        raise TypeError(f"{name}: needs a real float dtype, not {chosen}")
    if count < 2:
        return window.fill_(1)
    angles = arange(count, dtype=dtypes.float64) * (math.tau / (count if periodic else count - 1))
    return window.copy_(sum(weight * (angles * k).cos() for k, weight in enumerate(weights)))


def hann_window(
    window_length: SupportsIndex, periodic: bool = True, *, dtype: DtypeLike | None = None,
    device: str | None = None,
) -> Tensor:  # fmt: skip
    """A raised cosine. A periodic window is a symmetric one without its last element.

    >>> tft.hann_window(4).tolist()
    [0.0, 0.5, 1.0, 0.5]
    """
    return _sum_of_cosines("hann_window", (0.5, -0.5), window_length, periodic, dtype, device)


def hamming_window(
    window_length: SupportsIndex, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, *,
    dtype: DtypeLike | None = None, device: str | None = None,
) -> Tensor:  # fmt: skip
    """alpha less beta times a cosine."""
    return _sum_of_cosines("hamming_window", (alpha, -beta), window_length, periodic, dtype, device)


def blackman_window(
    window_length: SupportsIndex, periodic: bool = True, *, dtype: DtypeLike | None = None,
    device: str | None = None,
) -> Tensor:  # fmt: skip
    """A window with a wider peak than `hann_window`, and lower side lobes."""
    weights = 0.42, -0.5, 0.08
    return _sum_of_cosines("blackman_window", weights, window_length, periodic, dtype, device)


def _framing(
    name: str, x: Tensor, n_fft: SupportsIndex, hop_length: SupportsIndex | None,
    win_length: SupportsIndex | None, window: Operand | None,
) -> tuple[int, int, Tensor]:  # fmt: skip
    """The length of a frame, the hop, and the window in the middle of a frame."""
    length = c_count(n_fft, 63, f"{name}: n_fft")
    hop = length // 4 if hop_length is None else c_count(hop_length, 63, f"{name}: hop_length")
    width = length if win_length is None else c_count(win_length, 63, f"{name}: win_length")
    if hop < 1 or not 1 <= width <= length:
        raise ValueError(
            f"{name}: needs a positive hop_length and a win_length from 1 to n_fft, "
            f"not {hop} and {width} with {length}"
        )
    weights = x.new_ones(width, dtype=x.real.dtype) if window is None else as_tensor(window, x)
    if weights.shape != (width,):
        raise ShapeError(f"{name}: needs a window of shape ({width},), not {weights.shape}")
    before = (length - width) // 2
    return length, hop, pad(weights, (before, length - width - before))


def stft(
    input: Operand, n_fft: SupportsIndex, hop_length: SupportsIndex | None = None,
    win_length: SupportsIndex | None = None, window: Operand | None = None, center: bool = True,
    pad_mode: str = "reflect", normalized: bool = False, onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Tensor:  # fmt: skip
    """The spectra of frames of the last axis, each times the window: (..., frequencies, frames).

    With `center`, frame t is centred on sample t * hop_length. Real values give only the
    frequencies from 0 up, unless `onesided` is False.

    >>> tft.stft(tft.ones(1000), 64, window=tft.hann_window(64)).shape
    (33, 63)
    """
    x = widened(as_tensor(input))
    length, hop, weights = _framing("stft", x, n_fft, hop_length, win_length, window)
    if x.ndim == 0 or x.shape[-1] + (length // 2 * 2 if center else 0) < length:
        raise ShapeError(f"stft: a frame of {length} does not fit shape {x.shape}")
    x = pad(x, (length // 2, length // 2), pad_mode) if center else x
    frames = x.unfold(-1, length, hop) * weights
    is_halved = frames.dtype.kind != "c" if onesided is None else onesided
    norm = "ortho" if normalized else None
    spectra = transform("rfft" if is_halved else "fft", frames, (-1,), None, norm).mT
    return view_as_real(spectra) if return_complex is False else spectra


def _overlapped(frames: Tensor, hop: int) -> Tensor:
    """The sum of the rows, each a hop further on. They are cut into pieces a hop long."""
    *batch, count, length = frames.shape
    pieces = -(-length // hop)
    total = frames.new_zeros((*batch, count + pieces - 1, hop))
    for piece in range(pieces):
        part = frames[..., piece * hop : (piece + 1) * hop]
        total[..., piece : piece + count, : part.shape[-1]].add_(part)
    return total.flatten(-2)[..., : (count - 1) * hop + length]


def istft(
    input: Operand, n_fft: SupportsIndex, hop_length: SupportsIndex | None = None,
    win_length: SupportsIndex | None = None, window: Operand | None = None, center: bool = True,
    normalized: bool = False, onesided: bool | None = None, length: SupportsIndex | None = None,
    return_complex: bool = False,
) -> Tensor:  # fmt: skip
    """The signal whose `stft` is nearest. A sample that no window reaches is NaN."""
    spectra = as_tensor(input)
    if spectra.dtype.kind != "c":
        raise TypeError(f"istft: needs complex values, not {spectra.dtype}")
    size, hop, weights = _framing("istft", spectra, n_fft, hop_length, win_length, window)
    is_halved = spectra.shape[-2:-1] != (size,) if onesided is None else onesided
    bins = size // 2 + 1 if is_halved else size
    if spectra.shape[-2:-1] != (bins,) or spectra.shape[-1] == 0:
        raise ShapeError(f"istft: needs shape (..., {bins}, frames), not {spectra.shape}")
    if return_complex and is_halved:
        raise ValueError(
            "istft: half a spectrum gives a real signal, so return_complex must be off"
        )
    name, norm = "ifft" if return_complex else "irfft", "ortho" if normalized else None
    frames = transform(name, spectra.mT, (-1,), (size,), norm) * weights.conj()
    coverage = (weights * weights.conj()).real.expand(frames.shape[-2:])
    start = size // 2 if center else 0
    end = (
        (frames.shape[-2] - 1) * hop + size - start
        if length is None
        else start + c_count(length, 63, "istft: length")
    )
    signal = _overlapped(frames, hop)[..., start:end] / _overlapped(coverage, hop)[start:end]
    return resized(signal, (*signal.shape[:-1], end - start))
