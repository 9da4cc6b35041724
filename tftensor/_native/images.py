"""The prototypes of the norms, pooling, padding and resizing, and their lists of settings."""

import operator
import struct
from collections.abc import Sequence
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_void_p
from typing import Any

from ..dtypes import c_dim_t
from .handle import Handle
from .marshal import CScalar, as_tuple
from .prototypes import action, maker

_ARRAY, _LIST = c_void_p, c_char_p
_AXES = (_ARRAY, c_int, _LIST)
_RUNNING = (*[_ARRAY] * 5, c_bool, c_double, c_double)

batch_norm = maker("batch_norm", *_RUNNING)
instance_norm = maker("instance_norm", *_RUNNING)
group_norm = maker("group_norm", _ARRAY, c_dim_t, _ARRAY, _ARRAY, c_double)
rms_norm = maker("rms_norm", *_AXES, _ARRAY, c_double)
batch_norm_backward = action("batch_norm_backward", *[_ARRAY] * 8, c_double)
group_norm_backward = action("group_norm_backward", *[_ARRAY] * 5, c_dim_t, _ARRAY, c_double)

pad = maker("pad", *_AXES, c_int, CScalar)
pad_backward = maker("pad_backward", *_AXES, c_int)
pixel_shuffle = maker("pixel_shuffle", _ARRAY, c_dim_t)
unfold = maker("unfold", *_AXES)
fold = maker("fold", *_AXES, _LIST)

max_pool = maker("max_pool", *_AXES, c_bool)
max_pool_indices = maker("max_pool_indices", *_AXES, c_bool)
max_pool_backward = maker("max_pool_backward", *[_ARRAY] * 3, c_int)
adaptive_max_pool = maker("adaptive_max_pool", *_AXES)
adaptive_max_pool_indices = maker("adaptive_max_pool_indices", *_AXES)
avg_pool = maker("avg_pool", *_AXES, c_bool, c_bool, c_dim_t)
avg_pool_backward = maker("avg_pool_backward", *_AXES, _LIST, c_bool, c_bool, c_dim_t)
adaptive_avg_pool = maker("adaptive_avg_pool", *_AXES)
interpolate = maker("interpolate", *_AXES, _LIST, c_int, c_bool)
interpolate_backward = maker("interpolate_backward", *_AXES, _LIST, c_int, c_bool)


def norm_gradients(call: Any, *arguments: Any) -> list[Handle]:
    """Those of the input, the weight and the bias."""
    gradients = [Handle(), Handle(), Handle()]
    call(*map(byref, gradients), *arguments)
    return gradients


def c_sizes(values: Sequence[int]) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


def c_factors(values: Sequence[float] | None) -> bytes | None:
    return None if values is None else struct.pack(f"{len(values)}d", *values)


def for_each_axis(meaning: str, setting: Any, naxes: int) -> tuple[Any, ...]:
    """From one value for all the axes, or one for each."""
    values = as_tuple(setting)
    if len(values) not in (1, naxes):
        raise ValueError(f"{meaning} must be one value or {naxes}, not {setting!r}")
    return values if len(values) == naxes else values * naxes


def c_integer(meaning: str, value: Any) -> int:
    if type(value) is not int and not hasattr(value, "__index__"):
        raise TypeError(f"{meaning} takes integers, not {value!r}")
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise OverflowError(f"{meaning} is {number}, which does not fit 64 bits")
    return number


def sizes_for(meaning: str, setting: Any, naxes: int) -> tuple[int, ...]:
    return tuple(c_integer(meaning, value) for value in for_each_axis(meaning, setting, naxes))


def c_windows(name: str, naxes: int, size: Any, stride: Any, padding: Any, dilation: Any) -> bytes:
    """A tft_window for each axis."""
    are_plain = type(size) is type(stride) is type(padding) is type(dilation) is int
    if are_plain and (size | stride | padding | dilation) >> 63 == 0:
        return struct.pack("4q", size, stride, padding, dilation) * naxes
    fields = {"kernel_size": size, "stride": stride, "padding": padding, "dilation": dilation}
    columns = [sizes_for(f"{name}: {field}", given, naxes) for field, given in fields.items()]
    return b"".join(map(c_sizes, zip(*columns, strict=True)))
