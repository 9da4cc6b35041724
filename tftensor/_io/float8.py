"""The 8-bit floats of safetensors, each as the table of its 256 values. float32 holds them all."""

import functools
from typing import Any, NamedTuple

import numpy as np


class _Encoding(NamedTuple):
    fraction_bits: int
    bias: int
    nans: tuple[int, ...]
    infinities: tuple[int, ...] = ()


ENCODINGS = {
    "F8_E4M3": _Encoding(3, 7, (0x7F, 0xFF)),
    "F8_E5M2": _Encoding(2, 15, (0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF), (0x7C, 0xFC)),
    "F8_E4M3FNUZ": _Encoding(3, 8, (0x80,)),
    "F8_E5M2FNUZ": _Encoding(2, 16, (0x80,)),
    "F8_E8M0": _Encoding(0, 127, (0xFF,)),
}


@functools.cache
def values_of(code: str) -> np.ndarray[Any, Any]:
    """Indexed by the stored byte."""
    bits, bias, nans, infinities = ENCODINGS[code]
    if bits:
        exponent, fraction = np.divmod(np.arange(128), 1 << bits)
        significand = (exponent > 0) + fraction / (1 << bits)
        positive = np.ldexp(significand, np.maximum(exponent, 1) - bias)
        values = np.concatenate([positive, -positive])
    else:  # a bare exponent, with no sign and no zero
        values = np.ldexp(1.0, np.arange(256) - bias)
    values[list(nans)] = np.nan
    values[list(infinities)] *= np.inf
    return values.astype(np.float32)
