"""The prototypes of libtensor's functions.

One that makes an array returns its Handle here, and one that only gives a status returns nothing.
Both raise on failure. The `fast_` ones have no argtypes and no wrapper, because those would cost as
much as the call: they take only handles, bytes and small ints, and the caller checks the result.
"""

import ctypes
import functools
import struct
from collections.abc import Callable
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint64,
    c_void_p,
    py_object,
)
from typing import Any, NamedTuple

from ..dtypes import Dtype, c_dim_t
from .handle import Handle
from .library import library
from .marshal import DTYPE_OF_VALUE, CScalar, Number, c_axes
from .prototypes import action, declare, maker, query

_ARRAY = c_void_p
_SHAPE = (c_int, POINTER(c_dim_t))
_AXES = (c_int, c_char_p)
_DTYPE_AND_DEVICE = (c_int, ctypes.c_int32)

fast_apply: Callable[[int, int, bytes], Handle] = declare("private_apply", Handle)
fast_with_scalar: Callable[[Handle, bytes], Handle] = declare(
    "private_with_scalar", Handle, gil=True
)
fast_reduce: Callable[[Handle, bytes], Handle] = declare("private_reduce", Handle, gil=True)
fast_reshape_dense: Callable[[Handle, bytes], Handle] = declare(
    "private_reshape_dense", Handle, gil=True
)
fast_gather_first: Callable[[Handle, Handle], Handle] = declare("private_gather_first", Handle)
fast_index: Callable[[Handle, int, bytes], Handle] = declare("private_index", Handle, gil=True)
fast_view_at: Callable[[Handle, bytes], Handle] = declare("private_view_at", Handle, gil=True)
fast_assign_at: Callable[[Handle, bytes], int] = declare("private_assign_at", c_int, gil=True)
fast_dtype: Callable[[Handle], int] = declare("private_dtype", c_int, gil=True)
fast_item: Callable[[Handle], Number | None] = declare("private_item", py_object, gil=True)
fast_scalar_item: Callable[[Handle], Number | None] = declare(
    "private_scalar_item", py_object, gil=True
)
fast_empty: Callable[..., Handle] = declare("private_empty", Handle)
fast_zeros: Callable[..., Handle] = declare("private_zeros", Handle)
fast_ones: Callable[..., Handle] = declare("private_ones", Handle)
fast_scalar: Callable[[bytes, int], Handle] = declare("private_scalar", Handle)
fast_update: Callable[[int, Handle, Handle], int] = declare("private_update", c_int)
fast_update_scalar: Callable[[Handle, bytes], int] = declare("private_update_scalar", c_int)
fast_apply_into: Callable[[Handle, int, int, bytes], int] = declare("apply_into", c_int)
fast_eval: Callable[[Handle], int] = declare("eval", c_int)

create_array = maker("create_array")
from_bytes = maker("from_bytes", c_void_p, c_size_t)
retain = maker("retain", _ARRAY)
empty_strided = maker("empty_strided", *_SHAPE, POINTER(c_dim_t), *_DTYPE_AND_DEVICE)
full = maker("full", *_SHAPE, CScalar, *_DTYPE_AND_DEVICE)
arange = maker("arange", CScalar, CScalar, CScalar, *_DTYPE_AND_DEVICE)
rand = maker("rand", *_SHAPE, c_char_p, *_DTYPE_AND_DEVICE)
randn = maker("randn", *_SHAPE, c_char_p, *_DTYPE_AND_DEVICE)

complex_part = maker("complex_part")
assign = action("assign")
fill = action("fill", _ARRAY, CScalar)
scatter = action("scatter")
scatter_add = action("scatter_add")

typed_reductions = {name: maker(f"{name}_as") for name in ("sum", "prod", "mean")}
var = maker("var", _ARRAY, *_AXES, c_bool, c_double)
std = maker("std", _ARRAY, *_AXES, c_bool, c_double)
softmax = maker("softmax")
log_softmax = maker("log_softmax")
layer_norm = maker("layer_norm", _ARRAY, *_SHAPE, _ARRAY, _ARRAY, c_double)

_PRODUCT = (_ARRAY, _ARRAY, _ARRAY, CScalar, CScalar)
products = {name: maker(name, *_PRODUCT) for name in ("addmm", "addmv", "addbmm")}
products_into = {name: action(f"{name}_into", *_PRODUCT) for name in products}

to_bytes = action("to_bytes", c_void_p, c_size_t, _ARRAY)
evaluate = action("evaluate")
fuse_begin: Callable[[], None] = declare("fuse_begin", None)
fuse_depth: Callable[[], int] = declare("private_fuse_depth", c_int, gil=True)
fuse_unwind = action("private_fuse_unwind")
manual_seed: Callable[[int], None] = declare("manual_seed", None, c_uint64)
set_num_threads = action("set_num_threads", c_int)
set_default_dtype = action("set_default_dtype")
get_num_threads: Callable[[], int] = declare("get_num_threads", c_int)
set_cache_limit: Callable[[int], None] = declare("set_cache_limit", None, c_size_t)
get_cache_limit: Callable[[], int] = declare("get_cache_limit", c_size_t)
empty_cache: Callable[[], None] = declare("empty_cache", None)
isa: Callable[[], bytes] = declare("isa", c_char_p)

_find_op = declare("private_find_op", c_int)
describe: Callable[[Handle], bytes] = declare("private_describe", py_object, gil=True)
_is_contiguous = query("is_contiguous", c_bool, _ARRAY, c_int)
_encoded_size = query("get_encoded_size", c_size_t, _ARRAY)
_memory_stats = query("get_memory_stats", ctypes.c_int64 * 3)


class Dims(tuple[int, ...]):
    """A tuple that also equals the list of its items."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return tuple.__ne__(self, tuple(other) if isinstance(other, list) else other)

    def __reduce__(self) -> tuple[Any, ...]:
        """A stored pickle must not name a private class."""
        return tuple, (tuple(self),)

    def __deepcopy__(self, memo: object) -> "Dims":
        return self


class Layout(NamedTuple):
    dtype: Dtype
    shape: Dims
    strides: Dims
    read_only: bool
    device: int
    is_row_major: bool  # with no gaps
    is_like_a_result: (
        bool  # whether element-wise arithmetic on such tensors gives this layout again
    )


def layout_of(handle: Handle) -> Layout:
    return layout_from(describe(handle))


@functools.lru_cache(maxsize=1024)  # a program has few layouts, and building one takes microseconds
def layout_from(description: bytes) -> Layout:
    dtype, read_only, device, is_dense, *words = memoryview(description).cast("q").tolist()
    shape, strides = Dims(words[: len(words) // 2]), Dims(words[len(words) // 2 :])
    found = DTYPE_OF_VALUE[dtype]
    is_like_a_result = (
        is_dense and not read_only and found.kind == "f" and min(shape, default=2) > 1
    )
    return Layout(
        found, shape, strides, read_only != 0, device, is_dense != 0, bool(is_like_a_result)
    )


@functools.cache
def find_op(name: str) -> int:
    op: int = _find_op(name.encode())
    if op < 0:
        raise ImportError(f"the loaded libtensor has no operation {name}")
    return op


def fast(name: str, gil: bool = False) -> Callable[..., Handle]:
    """The form of tft_<name> that gives its handle, which is NULL after a failure.

    `gil` is for those that only make a view, and those that binding/calls.c calls "with the GIL".
    """
    function: Callable[..., Handle] = declare(f"private_{name}", Handle, gil=gil)
    return function


def scalar_request(name: str, scalar_first: bool = False) -> bytes:
    """What goes before a packed scalar, for `fast_with_scalar` and `fast_update_scalar`."""
    return struct.pack("2i", find_op(name), scalar_first)


@functools.lru_cache(maxsize=1024)
def reduction_request(name: str, keepdims: int, axes: int | tuple[int, ...] | None) -> bytes:
    function = ctypes.cast(library[f"tft_{name}"], c_void_p).value
    count, packed = c_axes(axes)
    return struct.pack("P2i", function, keepdims, count) + (packed or b"")


def is_contiguous(handle: Handle, memory_format: int) -> bool:
    return bool(_is_contiguous(handle, memory_format))


def encoded_size(handle: Handle) -> int:
    return int(_encoded_size(handle).value)


def memory_stats() -> dict[str, int]:
    return dict(zip(("live_arrays", "live_bytes", "cached_bytes"), _memory_stats(), strict=True))
