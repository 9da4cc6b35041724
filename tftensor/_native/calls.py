"""The prototypes of libtensor's functions.

One that makes an array returns its Handle here, and one that only gives a status returns nothing.
Both raise on failure. The `fast_` ones have no argtypes and no wrapper, because those would cost as
much as the call: they take only handles, bytes and small ints, and the caller checks the result.
"""

import ctypes
import functools
import struct
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from ..dtypes import Dtype, c_dim_t
from .handle import Handle
from .library import library
from .marshal import DTYPE_OF_VALUE, CScalar, Number
from .prototypes import action, declare, maker, query

_ARRAY = c_void_p
_SHAPE = (c_int, POINTER(c_dim_t))
_AXES = (c_int, c_char_p)
_DTYPE_AND_DEVICE = (c_int, ctypes.c_int32)

fast_apply: Callable[[int, int, bytes], Handle] = declare("private_apply", Handle)
fast_with_scalar: Callable[[Handle, bytes], Handle] = declare("private_with_scalar", Handle)
fast_reduce: Callable[[Handle, bytes], Handle] = declare("private_reduce", Handle)
fast_reshape: Callable[[Handle, int, Any], Handle] = declare("private_reshape", Handle)
fast_matmul: Callable[[Handle, Handle], Handle] = declare("private_matmul", Handle)
fast_index: Callable[[Handle, int, bytes], Handle] = declare("private_index", Handle, gil=True)
fast_update: Callable[[int, Handle, Handle], int] = declare("private_update", c_int)
fast_update_scalar: Callable[[Handle, bytes], int] = declare("private_update_scalar", c_int)
fast_apply_into: Callable[[Handle, int, int, bytes], int] = declare("apply_into", c_int)
fast_eval: Callable[[Handle], int] = declare("eval", c_int)

create_array = maker("create_array")
from_bytes = maker("from_bytes", c_void_p, c_size_t)
retain = maker("retain", _ARRAY)
empty = maker("empty", *_SHAPE, *_DTYPE_AND_DEVICE)
empty_strided = maker("empty_strided", *_SHAPE, POINTER(c_dim_t), *_DTYPE_AND_DEVICE)
zeros = maker("zeros", *_SHAPE, *_DTYPE_AND_DEVICE)
ones = maker("ones", *_SHAPE, *_DTYPE_AND_DEVICE)
full = maker("full", *_SHAPE, CScalar, *_DTYPE_AND_DEVICE)
arange = maker("arange", CScalar, CScalar, CScalar, *_DTYPE_AND_DEVICE)
rand = maker("rand", *_SHAPE, c_char_p, *_DTYPE_AND_DEVICE)
randn = maker("randn", *_SHAPE, c_char_p, *_DTYPE_AND_DEVICE)

flatten = maker("flatten")
permute = maker("permute")
swap_axes = maker("swap_axes")
transpose = maker("transpose")
expand = maker("expand")
squeeze = maker("squeeze")
unsqueeze = maker("unsqueeze")
complex_part = maker("complex_part")
clone = maker("clone")
cast = maker("cast")
assign = action("assign")
fill = action("fill", _ARRAY, CScalar)
gather = maker("gather")
scatter = action("scatter")
scatter_add = action("scatter_add")

typed_reductions = {name: maker(f"{name}_as") for name in ("sum", "prod", "mean")}
spreads = {name: maker(name, _ARRAY, *_AXES, c_bool, c_double) for name in ("var", "std")}
softmax = maker("softmax")
log_softmax = maker("log_softmax")
layer_norm = maker("layer_norm", _ARRAY, *_SHAPE, _ARRAY, _ARRAY, c_double)

dot = maker("dot")
_PRODUCT = (_ARRAY, _ARRAY, _ARRAY, CScalar, CScalar)
products = {name: maker(name, *_PRODUCT) for name in ("addmm", "addmv", "addbmm")}
products_into = {name: action(f"{name}_into", *_PRODUCT) for name in products}

to_bytes = action("to_bytes", c_void_p, c_size_t, _ARRAY)
fuse_begin: Callable[[], None] = declare("fuse_begin", None)
fuse_depth: Callable[[], int] = declare("private_fuse_depth", c_int, gil=True)
fuse_unwind = action("private_fuse_unwind")
manual_seed: Callable[[int], None] = declare("manual_seed", None, c_uint64)
set_num_threads = action("set_num_threads", c_int)
get_num_threads: Callable[[], int] = declare("get_num_threads", c_int)
set_cache_limit: Callable[[int], None] = declare("set_cache_limit", None, c_size_t)
get_cache_limit: Callable[[], int] = declare("get_cache_limit", c_size_t)
empty_cache: Callable[[], None] = declare("empty_cache", None)
isa: Callable[[], bytes] = declare("isa", c_char_p)

_find_op = declare("private_find_op", c_int)
_describe = declare("private_describe", None, gil=True)
_Description = c_dim_t * 20
_item = query("get_item", CScalar, _ARRAY)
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


def layout_of(handle: Handle) -> Layout:
    out = _Description()
    _describe(out, handle)
    return _layout_from(bytes(out))


@functools.lru_cache(maxsize=256)  # a program has few layouts, and building one takes microseconds
def _layout_from(description: bytes) -> Layout:
    words = memoryview(description).cast("q").tolist()
    ndim = words[1]
    shape, strides = Dims(words[4 : 4 + ndim]), Dims(words[12 : 12 + ndim])
    return Layout(DTYPE_OF_VALUE[words[0]], shape, strides, words[2] != 0, words[3])


@functools.cache
def find_op(name: str) -> int:
    op: int = _find_op(name.encode())
    if op < 0:
        raise ImportError(f"the loaded libtensor has no operation {name}")
    return op


@functools.cache
def fast_operation(name: str) -> Callable[..., Handle]:
    """The unary or binary operation of that name, on handles."""
    function: Callable[..., Handle] = declare(f"private_{name}", Handle)
    return function


def scalar_request(name: str, scalar_first: bool = False) -> bytes:
    """What goes before a packed scalar, for `fast_with_scalar` and `fast_update_scalar`."""
    return struct.pack("2i", find_op(name), scalar_first)


@functools.lru_cache(maxsize=1024)
def reduction_request(name: str, keepdims: int, count: int, axes: bytes | None) -> bytes:
    function = ctypes.cast(library[f"tft_{name}"], c_void_p).value
    return struct.pack("P2i", function, keepdims, count) + (axes or b"")


def item(handle: Handle) -> Number:
    scalar: CScalar = _item(handle)
    return scalar.number()


def is_contiguous(handle: Handle, memory_format: int) -> bool:
    return bool(_is_contiguous(handle, memory_format))


def encoded_size(handle: Handle) -> int:
    return int(_encoded_size(handle).value)


def memory_stats() -> dict[str, int]:
    return dict(zip(("live_arrays", "live_bytes", "cached_bytes"), _memory_stats(), strict=True))
